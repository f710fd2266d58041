#pragma once

#include <optional>
#include <string_view>

#include "headrace/pipeline.h"

namespace headrace {

struct RecipeOptions {
  /// The side of the images that it gives, where that is not the recipe's own.
  std::optional<int> size{};
  /// Gives the recipe's pipeline for validation data.
  bool evaluation = false;
};

/// A well-known recipe, such as "timm" or "dino", as an ordinary pipeline that `to_string` prints.
/// docs/recipes.md lists them. An unknown name is a `UsageError`.
Pipeline recipe(std::string_view name, const RecipeOptions& options = {});

}  // namespace headrace
