#include "src/system/machine/available_memory.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include <sys/resource.h>
#include <unistd.h>

#include "headrace/loader.h"
#include "src/system/machine/cgroup.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// Nothing if the file is missing, or says "max".
std::optional<std::size_t> number_in(const fs::path& file) {
  std::size_t number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

/// The number after `name` in a file of "name number" lines; 0 if there is none.
std::size_t field_in(const fs::path& file, std::string_view name) {
  std::ifstream lines(file);
  std::string word;
  for (std::size_t number = 0; lines >> word >> number;) {
    if (word == name) return number;
    lines.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return 0;
}

/// A cgroup's use includes file pages, which the kernel gives up on demand.
std::size_t use_of(const fs::path& group) {
  const auto version_2 = number_in(group / "memory.current");
  const std::size_t all =
      version_2.value_or(number_in(group / "memory.usage_in_bytes").value_or(0));
  const std::string prefix = version_2 ? "" : "total_";
  const std::size_t files = field_in(group / "memory.stat", prefix + "inactive_file") +
                            field_in(group / "memory.stat", prefix + "active_file");
  return all - std::min(all, files);
}

/// What `ulimit -v` and `ulimit -d` leave.
std::size_t left_by_process_limits() {
  std::array<std::size_t, 6> pages{};
  std::ifstream sizes("/proc/self/statm");
  for (std::size_t& count : pages) sizes >> count;
  const auto left = [](auto resource, std::size_t used_pages) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, used_pages * getpagesize());
  };
  const std::size_t mapped = pages[0];
  const std::size_t data = pages[5];
  return std::min(left(RLIMIT_AS, mapped), left(RLIMIT_DATA, data));
}

}  // namespace

std::size_t available_memory_under(const fs::path& root) {
  std::size_t bytes = 1024 * field_in(root / "proc/meminfo", "MemAvailable:");
  for (const fs::path& group : cgroup_folders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (const auto limit = number_in(group / name)) {
        bytes = std::min(bytes, *limit - std::min(*limit, use_of(group)));
      }
    }
  }
  return bytes;
}

}  // namespace detail

std::size_t available_memory() {
  return std::min(detail::available_memory_under("/"), detail::left_by_process_limits());
}

}  // namespace headrace
