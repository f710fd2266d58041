#pragma once

#include <cstdint>

#include "src/stream/reader.h"

namespace headrace::detail {

/// Tells data sets apart in bounded time, by their size and schema, the keys of up to 4,096
/// examples, the labels of 64, and all of 3. It is the same for a folder and its pack, wherever
/// they are. Saved states hold it, so it must never change.
std::uint64_t fingerprint(const Reader& reader);

}  // namespace headrace::detail
