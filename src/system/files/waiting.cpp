#include "src/system/files/waiting.h"

#include <algorithm>

#include <sys/resource.h>

#include "src/system/machine/stopwatch.h"

namespace headrace::detail {
namespace {

/// No device or server answers sooner.
constexpr double shortest_wait = 15e-6;

/// Some sandboxes do not count sleeps. A call that took this long on its core was waiting there.
constexpr double longest_busy_call = 5e-3;

/// The most that one wait adds to the debt, and that one quick call takes off it.
constexpr double most_debt = 10e-3;
constexpr double most_repayment = 1e-3;

thread_local CallTimer::Switches latest_switches;

void count_switches(double now) {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  latest_switches = {usage.ru_nvcsw, usage.ru_nivcsw, now};
}

std::int64_t in_nanoseconds(double seconds) {
  return static_cast<std::int64_t>(seconds * 1e9);
}

}  // namespace

void CallTimer::forget_sleeps() {
  latest_switches = {};
}

CallTimer::CallTimer() : start_(clock_seconds()) {
  // A recent count will do, which spares most calls a system call.
  constexpr double stale_after = 200e-6;
  if (start_ - latest_switches.counted_at > stale_after) count_switches(start_);
  before_ = latest_switches;
}

CallTimer::Result CallTimer::stop() const {
  const double now = clock_seconds();
  const double seconds = now - start_;
  if (seconds < shortest_wait) return {seconds, false};
  count_switches(now);
  const bool has_slept = latest_switches.sleeps > before_.sleeps;
  const bool was_preempted = latest_switches.preemptions > before_.preemptions;
  return {seconds, has_slept || (seconds > longest_busy_call && !was_preempted)};
}

void Promptness::note(const CallTimer::Result& call) {
  const std::int64_t debt = debt_nanoseconds_.load(std::memory_order_relaxed);
  if (call.has_waited) {
    const std::int64_t more = std::max<std::int64_t>(debt, 0) + in_nanoseconds(call.seconds);
    debt_nanoseconds_.store(std::min(more, in_nanoseconds(most_debt)), std::memory_order_relaxed);
  } else if (debt > 0) {
    const std::int64_t paid = in_nanoseconds(std::min(call.seconds, most_repayment));
    debt_nanoseconds_.fetch_sub(paid, std::memory_order_relaxed);
  }
}

}  // namespace headrace::detail
