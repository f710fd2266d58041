#pragma once

#include <cstddef>

#include "src/stream/reader.h"

namespace headrace::detail {

/// The first label source whose values are clearly more alike within blocks of `block_size`
/// neighbours than across the data; null if there is none. It reads a bounded sample.
const SourceSpec* find_sorted_label(const Reader& reader, std::size_t block_size);

}  // namespace headrace::detail
