#include "src/system/files/waiting.h"

#include <sys/resource.h>

namespace headrace::detail {

std::uint64_t& page_cache_misses() {
  thread_local std::uint64_t misses = 0;
  return misses;
}

std::uint64_t thread_sleeps() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace headrace::detail
