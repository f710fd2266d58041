#pragma once

#include <string_view>

#include "datasets/arrow/field.h"

namespace headrace::detail {

/// Notes in a field, and in its members, what Arrow's tensors, Hugging Face and pandas say in an
/// `ArrowSchema`'s metadata, which may be null. Throws `DataError` for `place` if that is damaged.
void apply_metadata(const char* metadata, ArrowField& field, std::string_view place);

}  // namespace headrace::detail
