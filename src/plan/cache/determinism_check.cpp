#include "src/plan/cache/determinism_check.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace headrace::detail {
namespace {

/// A kept example is read again once in this many epochs.
constexpr std::size_t epochs_between_checks = 16;

}  // namespace

bool DeterminismCheck::may_serve(const PlacedExample& example, const CustomExample& custom) const {
  const CustomTraits& traits = custom.code->traits();
  if (traits.is_deterministic) return *traits.is_deterministic;
  const bool is_due = (example.index + example.epoch) % epochs_between_checks == 0;
  return !has_differed_ && matches_ >= fewest_matches && !is_due;
}

bool DeterminismCheck::admit(const PlacedExample& example, const CustomExample& custom,
                             const Fetch& fetch) {
  using State = Sighting::State;
  const CustomTraits& traits = custom.code->traits();
  if (traits.is_deterministic == false) refused_ = &traits;
  // What is no longer wanted may have been left unfinished.
  if (example.stop.stop_requested()) return false;
  if (traits.is_deterministic) return *traits.is_deterministic;
  if (has_differed_) return false;

  const Sighting now{custom.code->checksum(custom.index, fetch),
                     static_cast<std::uint16_t>(example.epoch), State::seen};
  std::unique_lock lock(mutex_);
  if (sightings() == nullptr) return false;
  Sighting& known = sightings_[example.index];
  if (known.state == State::unseen) known = now;
  const bool is_new_epoch = std::exchange(known.epoch, now.epoch) != now.epoch;
  const bool is_confirming = is_new_epoch && known.state == State::seen;
  const bool is_same = known.checksum == now.checksum;
  lock.unlock();

  if (!is_same || (is_confirming && !repeats(custom, now.checksum))) {
    if (example.stop.stop_requested()) return false;
    has_differed_ = true;
    refused_ = &traits;
    return false;
  }
  if (is_new_epoch) ++matches_;
  lock.lock();
  if (is_confirming) known.state = State::confirmed;
  return known.state == State::confirmed;
}

DeterminismCheck::Sighting* DeterminismCheck::sightings() {
  if (std::exchange(has_allocated_, true)) return sightings_;
  sightings_ = reinterpret_cast<Sighting*>(slabs_.allocate(examples_ * sizeof(Sighting)));
  if (sightings_ != nullptr) std::uninitialized_value_construct_n(sightings_, examples_);
  return sightings_;
}

bool DeterminismCheck::repeats(const CustomExample& custom, std::uint32_t checksum) {
  const std::size_t examples = std::min(examples_, custom.code->traits().size);
  for (std::size_t reads = 1; reads * examples < fewest_matches; ++reads) {
    if (custom.code->checksum_anew(custom.index) != checksum) return false;
    ++matches_;
  }
  return true;
}

}  // namespace headrace::detail
