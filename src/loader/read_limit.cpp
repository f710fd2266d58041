#include "src/loader/read_limit.h"

#include <algorithm>

namespace headrace::detail {
namespace {

/// Doubling the reads in flight must bring this many times the reads a second, or it is undone.
constexpr double least_gain = 1.25;

/// A higher limit that gained nothing is tried again after this long, since storage may change.
constexpr std::size_t rounds_between_trials = 32;

}  // namespace

std::size_t ReadLimit::limit(std::size_t most) const {
  return std::min(limit_, most);
}

void ReadLimit::note_read(double seconds, std::size_t in_flight) {
  if (4 * in_flight < 3 * limit_) return;
  in_flight_sum_ += static_cast<double>(in_flight);
  seconds_sum_ += seconds;
  if (++reads_ < 2 * limit_) return;
  end_round(in_flight_sum_ / seconds_sum_);
  reads_ = 0;
  in_flight_sum_ = seconds_sum_ = 0;
}

void ReadLimit::end_round(double reads_per_second) {
  if (reads_per_second < least_gain * rate_before_) {
    limit_ /= 2;
    rate_before_ = 0;
    rounds_until_trial_ = rounds_between_trials;
  } else if (rounds_until_trial_ > 0) {
    --rounds_until_trial_;
  } else {
    limit_ *= 2;
    rate_before_ = reads_per_second;
  }
}

}  // namespace headrace::detail
