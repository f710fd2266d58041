#include "src/system/threads/cancellation.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "headrace/error.h"
#include "headrace/storage.h"
#include "src/system/machine/stopwatch.h"
#include "src/system/threads/interruption.h"

namespace headrace {

std::stop_token current_stop_token() {
  const std::stop_token* stop = detail::CurrentStop::get();
  return stop != nullptr ? *stop : std::stop_token();
}

void detail::check_for_cancellation() {
  const std::stop_token* stop = CurrentStop::get();
  if (stop != nullptr && stop->stop_requested()) throw Cancelled("the read is no longer wanted");
  check_for_interruption();
}

void detail::sleep_for_seconds(double seconds) {
  constexpr double between_checks = 0.02;
  const Stopwatch slept;
  while (slept.seconds() < seconds) {
    check_for_cancellation();
    const double nap = std::min(seconds - slept.seconds(), between_checks);
    std::this_thread::sleep_for(std::chrono::duration<double>(nap));
  }
}

}  // namespace headrace
