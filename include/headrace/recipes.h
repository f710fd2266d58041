#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/pipeline.h"

namespace headrace {

struct RecipeOptions {
  /// The side of the images that it gives, where that is not the recipe's own.
  std::optional<int> size{};
  /// Gives the recipe's pipeline for validation data.
  bool evaluation = false;
};

/// A well-known recipe, such as "timm" or "dino", as an ordinary pipeline that `to_string` prints.
/// `describe_recipes` lists them. An unknown name is a `UsageError`.
Pipeline recipe(std::string_view name, const RecipeOptions& options = {});

struct RecipeDescription {
  std::string name;
  /// One sentence that fits on a line.
  std::string summary;
  /// Whole sentences on where it differs from the original; empty if it does not.
  std::string differences;
};

/// Every recipe, with those for one task together.
std::vector<RecipeDescription> describe_recipes();

}  // namespace headrace
