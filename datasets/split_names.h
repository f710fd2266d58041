#pragma once

#include <string_view>

namespace headrace::detail {

/// "train", "valid" or "test" for a name that public data sets give such a split, in any letter
/// case, as "Training", "val", "test1" and "test_set" are; empty for any other name.
std::string_view usual_split_name(std::string_view name);

}  // namespace headrace::detail
