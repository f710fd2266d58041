#include "src/profile/change_detector.h"

#include <algorithm>
#include <utility>

namespace headrace::detail {
namespace {

constexpr double change_factor = 2;
constexpr double decisive_seconds = 0.25;

/// Fewer bursts than this are too few to set the usual pace, or to show another.
constexpr std::uint64_t fewest_bursts = 4;

/// After this many ordinary bursts, a hiccup is over, though the average may not show it yet.
constexpr std::uint64_t longest_quiet = 16;

}  // namespace

bool ChangeDetector::add(const BatchSample& sample, std::uint64_t number) {
  if (viewpoint_ == Viewpoint::inside) {
    const double workers_share = sample.costs.worker_seconds() / static_cast<double>(workers_);
    return add(Burst(sample, number, std::max(sample.consumer, workers_share)));
  }
  if (number == 0) first_wait_ = sample.wait;
  const double pace = sample.wait + sample.consumer;
  if (latest_ && latest_->takes(sample, pace, workers_)) {
    latest_->add(sample, pace);
    return false;
  }
  const std::optional<Burst> ended = std::exchange(latest_, Burst(sample, number, pace));
  return ended && add(*ended);
}

bool ChangeDetector::is_suspect(const Burst& burst) const {
  if (bursts_ <= fewest_bursts) return false;
  if (burst.mean_pace() < threshold(false)) return true;
  // A run starts with the calm after its first batch, and its slowest wait is held apart. Both make
  // it seem faster than it is, until it is several times as long as a burst.
  const std::uint64_t calm = burst.batches().batches() - 1;
  const bool has_history = periods_.back().usual().batches > (fewest_bursts + 1) * calm;
  return has_history && burst.mean_pace() > threshold(true);
}

bool ChangeDetector::add(const Burst& burst) {
  if (burst.is_cold_start()) {
    cold_starts_.add(burst.batches());
    return false;
  }
  ++bursts_;
  const double pace = burst.mean_pace();
  if (!suspicion_) {
    if (!is_suspect(burst)) {
      periods_.back().add(burst.batches());
      return false;
    }
    const bool is_slower = pace > threshold(true);
    suspicion_ = {Period(burst.start_of_change(is_slower)), is_slower};
  }

  const bool is_slower = suspicion_->is_slower;
  const double limit = threshold(is_slower);
  if (!is_slower && pace > threshold(true)) {
    // It is this burst that may begin a collapse.
    periods_.back().add(suspicion_->period);
    suspicion_.reset();
    return add(burst);
  }
  const bool is_telling = is_slower ? pace > limit : pace < limit;
  suspicion_->period.add(burst.batches());
  suspicion_->telling += is_telling ? 1 : 0;
  suspicion_->quiet = is_telling ? 0 : suspicion_->quiet + 1;

  const Finding finding = judge(*suspicion_, limit);
  if (finding == Finding::open) return false;
  if (finding == Finding::dismissed) {
    periods_.back().add(suspicion_->period);
  } else {
    periods_.push_back(suspicion_->period);
    if (periods_.size() > most_changes + 1) periods_.pop_front();
  }
  suspicion_.reset();
  return finding == Finding::confirmed && is_slower;
}

ChangeDetector::Finding ChangeDetector::judge(const Suspicion& suspicion, double threshold) const {
  const Period& period = suspicion.period;
  const double excess = period.pace() - threshold * static_cast<double>(period.batches());
  if ((excess > 0) != suspicion.is_slower || suspicion.quiet > longest_quiet) {
    return Finding::dismissed;
  }
  if (suspicion.telling < fewest_bursts) return Finding::open;
  if (!suspicion.is_slower) {
    // Where slow batches come in bursts, the calm between two of them is no rise.
    const double needed = std::max(decisive_seconds, 2 * periods_.back().usual_peak());
    return -excess >= needed ? Finding::confirmed : Finding::open;
  }
  // A slow spell that the batches ready ahead hide from the consumer is no collapse.
  const BatchSums& usual = period.usual();
  const double allowed = threshold * static_cast<double>(usual.batches);
  const bool is_felt = usual.wait + usual.consumer - allowed / change_factor >= decisive_seconds;
  const double lost = usual.pace - allowed;
  if (!is_felt || lost < decisive_seconds) return Finding::open;
  return has_unseen_workers() ? judge_by_stalls(period, lost) : Finding::confirmed;
}

ChangeDetector::Finding ChangeDetector::judge_by_stalls(const Period& slow, double lost) const {
  const Period& before = periods_.back();
  // Workers that are out of step stall irregularly, and a few stalls in a row are chance.
  if (lost < 2 * before.usual_peak()) return Finding::open;
  // All that the run had gained on this pace may have been made during the wait for its start.
  const double gained =
      slow.usual().mean_pace() * static_cast<double>(before.batches()) - before.pace();
  return gained < 2 * first_wait_ ? Finding::dismissed : Finding::confirmed;
}

double ChangeDetector::threshold(bool is_slower) const {
  const double usual = periods_.back().usual().mean_pace();
  return is_slower ? usual * change_factor : usual / change_factor;
}

std::deque<Period> ChangeDetector::periods() const {
  std::deque<Period> periods = periods_;
  if (suspicion_) periods.back().add(suspicion_->period);
  Period cold_starts = cold_starts_;
  if (latest_) (latest_->is_cold_start() ? cold_starts : periods.back()).add(latest_->batches());
  if (periods.back().batches() == 0) periods.back() = cold_starts;
  return periods;
}

}  // namespace headrace::detail
