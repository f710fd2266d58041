#pragma once

#include <cstdint>

#include <sys/time.h>

namespace headrace::detail::fuel {

/// Has SIGPROF end the process after far more time than work on that many bytes needs. Only the
/// processor's time counts, so a slow disk or a suspended job is never taken for an endless loop.
inline void limit_time(std::uint64_t bytes = 0) {
  constexpr std::uint64_t least_seconds = 5;
  constexpr std::uint64_t bytes_per_second = 1 << 20;
  const auto seconds = static_cast<time_t>(least_seconds + bytes / bytes_per_second);
  const itimerval timer{{0, 0}, {seconds, 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace headrace::detail::fuel
