#pragma once

// Two signs that a read came from storage and not from the page cache. Not every file system can
// give the first, and the second is missing if the kernel has fetched the data in between.

#include <cstdint>

namespace headrace::detail {

/// How often this thread has tried a local file and found the data not yet in memory.
std::uint64_t& page_cache_misses();

/// How often this thread has gone to sleep.
std::uint64_t thread_sleeps();

}  // namespace headrace::detail
