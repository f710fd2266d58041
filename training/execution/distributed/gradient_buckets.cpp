#include "training/execution/distributed/gradient_buckets.h"

#include <algorithm>

#include "src/base/core/elements.h"

namespace headrace::detail {
namespace {

/// In floats. Smaller buckets would pay too often for the network's latency, and larger ones would
/// make MPI hold large copies.
constexpr std::size_t smallest_bucket = 1 << 16;
constexpr std::size_t largest_bucket = 1 << 22;

}  // namespace

GradientBuckets::GradientBuckets(Network& network, RankGroup& ranks) : ranks_(ranks) {
  const std::vector<PlanNode>& nodes = network.plan().nodes;
  std::size_t total = 0;
  for (std::size_t node = nodes.size(); node-- > 0;) {
    for (std::size_t which = nodes[node].parameters.size(); which-- > 0;) {
      Parameter& parameter = network.parameter(nodes[node].parameters[which]);
      if (parameter.is_frozen() || parameter.spec().is_table) continue;
      slots_.push_back({&parameter, total, element_count(parameter.spec().shape)});
      total += slots_.back().size;
    }
  }
  values_.resize(total);
}

void GradientBuckets::add(Parameter& parameter) {
  const auto slot = std::ranges::find(slots_, &parameter, &Slot::parameter);
  if (slot != slots_.end()) {
    parameter.backend().download(parameter.complete_gradient().data(), values_in(*slot));
    slot->is_filled = true;
    send_full_buckets();
  }
  ranks_.advance_sums();
}

void GradientBuckets::send_full_buckets() {
  // Slot by slot, so that the buckets are the same on a rank that fills all at once.
  for (; filled_ < slots_.size() && slots_[filled_].is_filled; ++filled_) {
    const std::size_t end = slots_[filled_].begin + slots_[filled_].size;
    if (end - sent_ < smallest_bucket && end < values_.size()) continue;
    while (sent_ < end) {
      const std::size_t size = std::min(end - sent_, largest_bucket);
      ranks_.start_sum({&values_[sent_], size});
      sent_ += size;
    }
  }
}

void GradientBuckets::finish() {
  for (Slot& slot : slots_) {
    if (!std::exchange(slot.is_filled, true)) std::ranges::fill(values_in(slot), 0);
  }
  send_full_buckets();
  for (Slot& slot : slots_) slot.is_filled = false;
  filled_ = sent_ = 0;
  ranks_.wait_for_sums();
}

void GradientBuckets::hand_back() {
  for (const Slot& slot : slots_) {
    slot.parameter->backend().upload(values_in(slot), slot.parameter->next_gradient().values);
  }
}

}  // namespace headrace::detail
