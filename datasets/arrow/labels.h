#pragma once

#include <optional>
#include <string>
#include <vector>

#include "datasets/arrow/plan.h"
#include "datasets/common/labels.h"

namespace headrace::detail {

/// The classes that a column's metadata gives, in their order: a `ClassLabel`'s names, or the
/// categories of a dictionary whose order was chosen and is the same in every batch. Else none.
std::vector<std::string> declared_classes(const ArrowInput& input, std::size_t column);

struct ArrowLabels {
  /// One for each example. Nothing if no example has a label.
  std::optional<Labels> labels{};
  std::vector<bool> is_missing{};
};

/// Reads a column of scalars as the labels in a list of images are read. Throws `DataError`.
ArrowLabels read_arrow_labels(const ArrowInput& input, const ArrowColumn& column,
                              OpenOptions options);

}  // namespace headrace::detail
