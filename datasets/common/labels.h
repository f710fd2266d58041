#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "headrace/datasets.h"
#include "headrace/tensor.h"
#include "src/base/core/function_ref.h"

namespace headrace::detail {

/// Numbers from here on are not taken for class numbers.
inline constexpr std::int64_t most_numbered_classes = 1 << 16;

/// One number for each example.
struct Labels {
  Tensor values;
  /// Empty if the values are quantities, not class numbers.
  std::vector<std::string> classes{};
  /// Where bare numbers were given the options' class names: the first name's number.
  std::optional<std::int64_t> first_label{};
};

template <typename T>
Tensor as_vector(std::vector<T> values) {
  const std::int64_t count = std::ssize(values);
  return {std::move(values), {count}};
}

/// Names the place of an example's label in errors.
using LabelPlace = FunctionRef<std::string(std::size_t index)>;

/// Whether the classes are "0", "1" and so on, or there are none.
bool are_numbers(const std::vector<std::string>& classes);

/// Whether a class is called by a number other than its own, as "3" is when it comes first.
bool has_misplaced_number(const std::vector<std::string>& classes);

/// The bare number that stands for the first of `options.classes`. Unless the options say, it is 0;
/// or a `DataError` for `place`, if the classes' own names show that counting would misplace them.
std::int64_t first_label_of(const OpenOptions& options, std::string_view place);

/// Numbers count `options.classes`, or are their names if those are numbers too. Without classes,
/// numbers from 0 to 65,535 give the classes "0" up to the highest. Any others are quantities,
/// unless the task is `classes`.
Labels labels_from_numbers(std::vector<std::int64_t> numbers, const OpenOptions& options,
                           LabelPlace place);

/// Numbers index `names`, and are changed to index `classes` if there are any.
Labels labels_from_names(std::vector<std::int64_t> numbers, const std::vector<std::string>& names,
                         const std::vector<std::string>& classes, LabelPlace place);

}  // namespace headrace::detail
