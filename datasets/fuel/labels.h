#pragma once

#include <string>
#include <vector>

#include "datasets/fuel/splits.h"

namespace headrace::detail::fuel {

/// Whether a source is `targets` with one integer an example.
bool holds_labels(const std::string& name, const Array& array);

struct Labels {
  /// Int64, in the stored shape.
  Tensor values;
  /// Empty if the values are quantities, not class numbers.
  std::vector<std::string> classes;
};

/// Reads `rows` of such a source. Unless `classes` names them, the classes are the numbers up to
/// the highest label of any split, so that all splits agree. Throws `BadFile`.
Labels read_labels(const Array& targets, const Rows& rows, const SplitTable& table,
                   std::vector<std::string> classes);

}  // namespace headrace::detail::fuel
