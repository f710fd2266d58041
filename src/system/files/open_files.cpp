#include "src/system/files/open_files.h"

#include <sys/resource.h>

namespace headrace::detail {

std::size_t open_file_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

}  // namespace headrace::detail
