#include "src/profile/change_detector.h"

#include <algorithm>

namespace headrace::detail {
namespace {

constexpr double change_factor = 2;
constexpr double decisive_seconds = 0.25;

/// Fewer batches than this are too few to set the usual pace, or to show another.
constexpr std::uint64_t fewest_batches = 4;

/// After this many ordinary batches, a hiccup is over, though the average may not show it yet.
constexpr std::uint64_t longest_quiet = 16;

}  // namespace

bool ChangeDetector::add(const BatchSample& sample, std::uint64_t number) {
  const double pace =
      std::max(sample.consumer, sample.costs.worker_seconds() / static_cast<double>(workers_));
  if (sample.is_cold_start) {
    cold_starts_.add(sample, pace);
    return false;
  }
  if (!suspicion_) {
    const bool is_slower = pace > threshold(true);
    if (stretches_.back().batches() < fewest_batches || (!is_slower && pace >= threshold(false))) {
      stretches_.back().add(sample, pace);
      return false;
    }
    suspicion_ = {Stretch(number), is_slower};
  }

  const bool is_slower = suspicion_->is_slower;
  const double limit = threshold(is_slower);
  if (!is_slower && pace > threshold(true)) {
    // It is this batch that may begin a collapse.
    stretches_.back().add(suspicion_->stretch);
    suspicion_.reset();
    return add(sample, number);
  }
  const bool is_telling = is_slower ? pace > limit : pace < limit;
  suspicion_->stretch.add(sample, pace);
  suspicion_->telling += is_telling ? 1 : 0;
  suspicion_->quiet = is_telling ? 0 : suspicion_->quiet + 1;

  const Finding finding = judge(*suspicion_, limit);
  if (finding == Finding::open) return false;
  if (finding == Finding::dismissed) {
    stretches_.back().add(suspicion_->stretch);
  } else {
    stretches_.push_back(suspicion_->stretch);
    if (stretches_.size() > most_changes + 1) stretches_.pop_front();
  }
  suspicion_.reset();
  return finding == Finding::confirmed && is_slower;
}

ChangeDetector::Finding ChangeDetector::judge(const Suspicion& suspicion, double threshold) const {
  const Stretch& stretch = suspicion.stretch;
  const double excess = stretch.pace() - threshold * static_cast<double>(stretch.batches());
  if ((excess > 0) != suspicion.is_slower || suspicion.quiet > longest_quiet) {
    return Finding::dismissed;
  }
  if (suspicion.telling < fewest_batches) return Finding::open;
  if (!suspicion.is_slower) {
    // Where slow batches come in bursts, the calm between two of them is no rise.
    const double needed = std::max(decisive_seconds, 2 * stretches_.back().usual_peak());
    return -excess >= needed ? Finding::confirmed : Finding::open;
  }
  // A slow spell that the batches ready ahead hide from the consumer is no collapse.
  const BatchSums& usual = stretch.usual();
  const double allowed = threshold * static_cast<double>(usual.batches);
  const bool is_felt = usual.wait + usual.consumer - allowed / change_factor >= decisive_seconds;
  return is_felt && usual.pace - allowed >= decisive_seconds ? Finding::confirmed : Finding::open;
}

double ChangeDetector::threshold(bool is_slower) const {
  const double usual = stretches_.back().usual().mean_pace();
  return is_slower ? usual * change_factor : usual / change_factor;
}

std::deque<Stretch> ChangeDetector::stretches() const {
  std::deque<Stretch> stretches = stretches_;
  if (suspicion_) stretches.back().add(suspicion_->stretch);
  if (stretches.back().batches() == 0) stretches.back() = cold_starts_;
  return stretches;
}

}  // namespace headrace::detail
