#include "src/profile/outside_verdict.h"

#include <algorithm>

#include <fmt/format.h>

#include "src/base/text/figures.h"
#include "src/profile/blame.h"
#include "src/profile/verdict.h"

namespace headrace::detail {
namespace {

double mean_wait(const BatchSums& sums) {
  return sums.wait / static_cast<double>(sums.batches);
}

double mean_consumer(const BatchSums& sums) {
  return sums.consumer / static_cast<double>(sums.batches);
}

Cause side_that_slowed(const BatchSums& slow, const BatchSums& fast) {
  const double more_waiting = mean_wait(slow) - mean_wait(fast);
  return more_waiting > mean_consumer(slow) - mean_consumer(fast) ? Cause::loader : Cause::consumer;
}

/// The share of the loop's time that goes into starting epochs; 0 if that is not worth a word. One
/// start shows nothing, since the first may do what no later one does.
double start_share(const BatchSums& now, const LoopTotals& totals, std::size_t workers) {
  if (totals.starts.batches() < 2) return 0;
  const double start = mean_wait(totals.starts.usual());
  const double usual_burst =
      mean_wait(now) * static_cast<double>(std::max<std::size_t>(workers, 1));
  if (start <= 2 * usual_burst) return 0;
  const double all_starts = start * static_cast<double>(totals.starts.batches());
  const double share = all_starts / (all_starts + totals.later_waits + totals.consumer);
  return share < tolerable_wait_share ? 0 : share;
}

/// Taking even a ready batch takes time, so short waits do not show that workers are behind. A
/// loader without any may take turns with the consumer, and is the slower if it takes the longer.
bool is_loader_slower(double wait_share, const LoopProfilerOptions& loader) {
  return wait_share >= (loader.workers > 0 ? 0.25 : 0.5);
}

std::string batches_text(const BatchSums& now, const LoopProfilerOptions& loader) {
  const std::string waits = percent_text(now.wait_share());
  const std::string own = seconds_text(mean_consumer(now));
  if (is_loader_slower(now.wait_share(), loader)) {
    return fmt::format(
        "The loader '{}' sets the pace. The consumer waits {} of the time: {} a batch, beside {} "
        "of its own.",
        loader.name, waits, seconds_text(mean_wait(now)), own);
  }
  return fmt::format(
      "Within an epoch, the consumer takes most of the time, at {} a batch, and waits for '{}' {} "
      "of it.",
      own, loader.name, waits);
}

std::string batch_remedy(const LoopProfilerOptions& loader) {
  if (!loader.batch_advice.empty()) return loader.batch_advice;
  return "Make the batches in the background, on more cores, or with less work.";
}

std::string start_remedy(const LoopProfilerOptions& loader) {
  if (!loader.start_advice.empty()) return loader.start_advice;
  return "Do less before each epoch's first batch, or make the epochs longer.";
}

Verdict steady_verdict(const BatchSums& now, const LoopTotals& totals,
                       const LoopProfilerOptions& loader) {
  const double starting = start_share(now, totals, loader.workers);
  const double between_batches = (1 - starting) * now.wait_share();
  const double waiting = starting + between_batches;
  const bool is_slower = is_loader_slower(waiting, loader);

  Verdict verdict{.cause = is_slower ? Cause::loader : Cause::consumer};
  verdict.finding = batches_text(now, loader);
  if (starting > 0) {
    verdict.finding +=
        fmt::format(" Each epoch takes {} to start, which is {} of the loop's time.",
                    seconds_text(mean_wait(totals.starts.usual())), percent_text(starting));
  }
  const std::string remedy =
      starting > between_batches ? start_remedy(loader) : batch_remedy(loader);
  if (is_slower) {
    verdict.advice = remedy;
  } else if (waiting < tolerable_wait_share) {
    verdict.advice = "Speed up the consumer: a faster loader would gain little.";
  } else {
    verdict.advice = fmt::format(
        "Speed up the consumer first: the loader can give back {} of the time at most. {}",
        percent_text(waiting), remedy);
  }
  return verdict;
}

std::string slowdown_text(const ThroughputChange& change, const BatchSums& before,
                          const BatchSums& after, const std::string& name) {
  if (change.cause == Cause::consumer) {
    return fmt::format(
        "The consumer became slower at batch {}: its own time went from {} to {} a batch.",
        change.batch, seconds_text(mean_consumer(before)), seconds_text(mean_consumer(after)));
  }
  return fmt::format(
      "The loader '{}' became slower at batch {}: the wait went from {} to {} a batch.", name,
      change.batch, seconds_text(mean_wait(before)), seconds_text(mean_wait(after)));
}

/// Whether a start is all there is to go by: batches that came at once after it may have been made
/// during it.
bool is_too_early(const Verdict& steady, const LoopTotals& totals) {
  if (totals.consumer == 0 && totals.later_waits == 0) return true;
  const bool is_mostly_start = totals.starts.pace() > totals.later_waits + totals.consumer;
  return totals.starts.batches() == 1 && is_mostly_start && steady.cause == Cause::consumer;
}

}  // namespace

Verdict reach_outside_verdict(const std::deque<Period>& periods, const LoopTotals& totals,
                              const LoopProfilerOptions& loader) {
  const BatchSums& now = periods.back().usual();
  if (now.batches == 0) return {.finding = "No batch has been delivered yet."};
  Verdict verdict = steady_verdict(now, totals, loader);
  if (periods.size() == 1 && is_too_early(verdict, totals)) {
    return {.finding = fmt::format("It is too early to tell: most of the time so far was the wait "
                                   "of {} for a first batch.",
                                   seconds_text(mean_wait(totals.starts.usual()))),
            .advice = "Let the loop run for longer."};
  }

  const std::string_view unit = totals.counts_examples ? "examples" : "batches";
  for (std::size_t i = 1; i < periods.size(); ++i) {
    const BatchSums& before = periods[i - 1].usual();
    const BatchSums& after = periods[i].usual();
    ThroughputChange& change =
        verdict.changes.emplace_back(change_between(periods[i - 1], periods[i]));
    change.cause =
        change.is_collapse() ? side_that_slowed(after, before) : side_that_slowed(before, after);
    if (&after != &now) continue;
    if (!change.is_collapse()) {
      verdict.finding = change_text(change, unit) + " " + verdict.finding;
      continue;
    }
    verdict.cause = change.cause;
    verdict.finding =
        slowdown_text(change, before, after, loader.name) + " " + change_text(change, unit);
    verdict.advice =
        change.cause == Cause::consumer
            ? "Look for what changed in the loop's own work at that batch."
            : "Look for what changed at that batch, such as larger examples, files that are not in "
              "the page cache, or cores that are busy with something else.";
  }
  verdict.bottleneck = verdict.cause == Cause::consumer ? "consumer" : loader.name;
  return verdict;
}

}  // namespace headrace::detail
