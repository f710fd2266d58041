#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "src/stream/reader.h"

namespace headrace::detail {

/// The examples of each class that occurs in `targets`, in the order of the class numbers. Targets
/// that are not one whole number an example are a `UsageError` from `operation`.
std::vector<std::vector<std::size_t>> members_by_class(const Reader& reader,
                                                       std::string_view operation);

}  // namespace headrace::detail
