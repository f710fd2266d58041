#pragma once

#include <string>

#include "datasets/common/labels.h"
#include "datasets/fuel/splits.h"

namespace headrace::detail::fuel {

/// Whether a source is `targets` with one integer an example.
bool holds_labels(const std::string& name, const Array& array);

/// Reads `rows` of such a source, as int64 in the stored shape. Unless the options name them, the
/// classes are the numbers up to the highest label of any split, so that all splits agree. Throws
/// `BadFile`.
Labels read_labels(const Array& targets, const Rows& rows, const SplitTable& table,
                   const OpenOptions& options);

}  // namespace headrace::detail::fuel
