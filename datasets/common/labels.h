#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "headrace/tensor.h"
#include "src/base/core/function_ref.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

/// One number for each example.
struct Labels {
  Tensor values;
  /// Empty if the values are quantities, not class numbers.
  std::vector<std::string> classes{};
};

/// Names the place of an example's label in errors.
using LabelPlace = FunctionRef<std::string(std::size_t index)>;

/// Whether the classes are "0", "1" and so on, or there are none.
bool are_numbers(const std::vector<std::string>& classes);

// In each of these, `classes` is what `OpenOptions` asks for.

/// Numbers index `classes`. Without those, numbers from 0 to 65,535 give the classes "0" up to the
/// highest, and any others are quantities.
Labels labels_from_numbers(std::vector<std::int64_t> numbers, std::vector<std::string> classes,
                           LabelPlace place);

/// Numbers index `names`, and are changed to index `classes` if there are any.
Labels labels_from_names(std::vector<std::int64_t> numbers, const std::vector<std::string>& names,
                         const std::vector<std::string>& classes, LabelPlace place);

/// Labels as people type them: class numbers, class names, or fractions, which become float32.
/// `separator` is that of their table.
Labels labels_from_texts(const Strings& texts, const std::vector<std::string>& classes,
                         LabelPlace place, char separator = ',');

}  // namespace headrace::detail
