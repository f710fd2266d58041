#include "src/profile/idle_meter.h"

namespace headrace::detail {

const IdleMeter::Totals& IdleMeter::advance(double now) {
  if (now <= latest_) return totals_;
  const double seconds = now - latest_;
  latest_ = now;
  if (state_.reads_in_flight == 0) {
    const bool is_working = state_.busy_workers > 0 || state_.has_compute;
    (is_working ? totals_.reads_starved : totals_.reads_blocked) += seconds;
  }
  if (state_.has_compute) return totals_;

  const double idle = seconds * static_cast<double>(workers_ - state_.busy_workers);
  if (state_.lacks_memory && !state_.readers_are_full) {
    totals_.workers_cramped += idle;
  } else if (state_.reads_in_flight > 0) {
    totals_.workers_starved += idle;
    totals_.starved_per_read += idle / static_cast<double>(state_.reads_in_flight);
  } else {
    totals_.workers_blocked += idle;
  }
  return totals_;
}

}  // namespace headrace::detail
