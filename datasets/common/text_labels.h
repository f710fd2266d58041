#pragma once

#include "datasets/common/labels.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

/// Labels as people type them: class numbers, class names, or quantities, which become float32.
/// What has two readings is a `DataError`, unless the options give the task or the classes.
/// `separator` is that of their table.
Labels labels_from_texts(const Strings& texts, const OpenOptions& options, LabelPlace place,
                         char separator = ',');

/// Calls `read`, and adds to its `DataError` that the labels were taken from `target`, such as "the
/// column 'breed'", and how to name another.
Labels naming_target(std::string_view target, FunctionRef<Labels()> read);

}  // namespace headrace::detail
