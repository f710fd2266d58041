#pragma once

#include "datasets/common/image_files.h"

namespace headrace::detail {

/// Whether the labels are to be read as tags: the task says so, or they can be nothing else.
bool holds_tags(const Strings& labels, const OpenOptions& options);

/// `targets`, with a zero or a one for each class, from labels that each name any number of them.
/// Throws `DataError`.
Annotations read_tags(const Strings& labels, const OpenOptions& options, LabelPlace place);

}  // namespace headrace::detail
