#include "src/profile/blame.h"

#include <algorithm>

namespace headrace::detail {
namespace {

/// Workers that are idle for this share of their time are not what limits the loader, even though
/// their busiest stage may take longer.
constexpr double telling_idle_share = 0.25;

Blame blame_stage(std::size_t stage) {
  if (stage == read_stage) return {Cause::storage, stage};
  return {stage == decode_stage ? Cause::decode : Cause::transformer, stage};
}

/// `amount` picks a time from a `Costs`.
template <typename Measure>
Blame blame_workers(std::size_t stages, const Measure& amount) {
  const auto stage_amount = [&](std::size_t stage) {
    return amount([stage](const Costs& costs) { return costs.seconds_in(stage); });
  };
  std::size_t busiest = read_stage;
  for (std::size_t stage = 0; stage < stages; ++stage) {
    if (stage_amount(stage) > stage_amount(busiest)) busiest = stage;
  }
  const double all = amount([](const Costs& costs) { return costs.worker_seconds(); });
  const double starved = amount([](const Costs& costs) { return costs.starved_seconds; });
  const double cramped = amount([](const Costs& costs) { return costs.cramped_seconds; });
  if (all <= 0 || starved + cramped < telling_idle_share * all) return blame_stage(busiest);
  return cramped > starved ? Blame{Cause::budget, busiest} : blame_stage(read_stage);
}

}  // namespace

Blame blame_for_pace(const BatchSums& sums) {
  if (sums.batches == 0) return {};
  const Blame blame = blame_workers(sums.costs.stage_seconds.size(),
                                    [&](const auto& amount) { return amount(sums.costs); });
  return sums.wait_share() < tolerable_wait_share ? Blame{Cause::consumer, blame.stage} : blame;
}

Blame blame_for_difference(const BatchSums& slow, const BatchSums& fast, std::size_t workers) {
  const Blame blame = blame_workers(slow.costs.stage_seconds.size(), [&](const auto& amount) {
    return slow.per_example(amount(slow.costs)) - fast.per_example(amount(fast.costs));
  });
  const double loader_seconds = slow.costs.worker_seconds() / static_cast<double>(workers);
  return slow.consumer > loader_seconds ? Blame{Cause::consumer, blame.stage} : blame;
}

}  // namespace headrace::detail
