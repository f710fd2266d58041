#pragma once

#include <sys/resource.h>

namespace headrace::bench {

/// For a server, which needs at least one for each that its clients have.
inline void allow_most_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace headrace::bench
