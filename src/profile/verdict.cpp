#include "src/profile/verdict.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/text/figures.h"
#include "src/base/text/sizes.h"
#include "src/profile/advice.h"

namespace headrace {

std::string to_string(Cause cause) {
  static constexpr std::array names = {"unknown",  "storage", "decode",  "transformer",
                                       "consumer", "budget",  "dataset", "loader"};
  return names.at(static_cast<std::size_t>(cause));
}

namespace detail {
namespace {

double examples_per_second(const BatchSums& sums) {
  return sums.pace > 0 ? static_cast<double>(sums.examples) / sums.pace : 0;
}

double read_seconds(const BatchSums& sums) {
  return sums.per_example(sums.costs.seconds_in(read_stage) + sums.costs.pool_seconds);
}

double storage_share(const BatchSums& sums) {
  return sums.per_example(static_cast<double>(sums.costs.storage_reads));
}

/// Reading from a user's own data set is that code's time, whatever it does.
Blame with_custom_code(Blame blame, const BatchSums& sums, const LoaderFacts& facts) {
  const bool is_all_cached = sums.costs.cache_hits > 0 && sums.costs.cache_misses == 0;
  if (blame.cause != Cause::storage || facts.customs.empty() || is_all_cached) return blame;
  return {Cause::dataset, blame.stage};
}

std::string custom_subject(const LoaderFacts& facts) {
  std::vector<std::string> parts;
  for (const CustomTraits& custom : facts.customs) {
    const std::string name = fmt::format("'{}'", custom.name);
    if (std::ranges::count(parts, name) == 0) parts.push_back(name);
  }
  if (facts.has_other_data) parts.emplace_back("other data");
  return fmt::format("The data set {}{}", parts.size() > 1 ? "made of " : "",
                     fmt::join(parts, " and "));
}

std::string bottleneck_of(const Blame& blame, const LoaderFacts& facts) {
  if (blame.cause == Cause::consumer) return "consumer";
  return blame.cause == Cause::dataset ? facts.customs[0].name : facts.stages[blame.stage];
}

std::string subject_of(const Blame& blame, const LoaderFacts& facts) {
  if (blame.cause == Cause::consumer) return "The consumer";
  if (blame.cause == Cause::dataset) return custom_subject(facts);
  if (blame.stage == read_stage) {
    return facts.feed.empty() ? "Reads" : "Input from " + facts.feed;
  }
  if (blame.stage == decode_stage) return "Decoding";
  return fmt::format("The transformer '{}'", facts.stages.at(blame.stage));
}

/// An example's time in what is blamed.
double blamed_seconds(const Blame& blame, const BatchSums& sums) {
  if (blame.cause == Cause::consumer) return sums.per_example(sums.consumer);
  if (blame.stage == read_stage) return read_seconds(sums);
  return sums.per_example(sums.costs.seconds_in(blame.stage));
}

std::string collapse_text(const ThroughputChange& change, const Blame& blame,
                          const BatchSums& before, const BatchSums& after,
                          const LoaderFacts& facts) {
  std::string text;
  const double slowdown = blamed_seconds(blame, after) / blamed_seconds(blame, before);
  if (blame.cause == Cause::budget) {
    text = fmt::format("The memory budget became too small at batch {}", change.batch);
  } else {
    // A stage that had nothing to do before has no factor.
    const bool has_factor = slowdown >= 1.5 && slowdown < 1e9;
    text = fmt::format("{} became {}slower at batch {}", subject_of(blame, facts),
                       has_factor ? rounded_text(slowdown) + " times " : "", change.batch);
  }
  if (blame.cause == Cause::storage && storage_share(after) > 2 * storage_share(before)) {
    text += storage_share(after) > 0.9
                ? " and now wait for storage"
                : fmt::format(", and {} now wait for storage", percent_text(storage_share(after)));
  }
  return text + ". " + change_text(change, "examples");
}

std::string storage_text(const BatchSums& sums) {
  const Costs& costs = sums.costs;
  if (costs.storage_reads + costs.page_cache_reads == 0) {
    return "Copying examples from memory sets the pace";
  }
  const std::string origin =
      costs.storage_reads == 0
          ? "all come from the page cache"
          : fmt::format("{} wait for storage", percent_text(storage_share(sums)));
  return fmt::format("Reads set the pace: an example's {} take {}, and {}",
                     size_text(static_cast<std::size_t>(sums.per_example(costs.bytes_read))),
                     seconds_text(read_seconds(sums)), origin);
}

std::string steady_text(const Blame& blame, const BatchSums& sums, const LoaderFacts& facts) {
  const std::string waits = percent_text(sums.wait_share());
  if (blame.cause == Cause::consumer) {
    return fmt::format(
        "The loader keeps up. The consumer sets the pace, at {} a batch, and waits {} of the time.",
        seconds_text(sums.consumer / static_cast<double>(sums.batches)), waits);
  }
  const auto share_text = [&](double seconds) {
    return percent_text(seconds / sums.costs.worker_seconds());
  };
  std::string text;
  if (blame.cause == Cause::dataset || (blame.cause == Cause::storage && !facts.feed.empty())) {
    text = fmt::format("{} sets the pace, at {} an example", subject_of(blame, facts),
                       seconds_text(read_seconds(sums)));
  } else if (blame.cause == Cause::storage) {
    text = storage_text(sums);
  } else if (blame.cause == Cause::budget) {
    text = fmt::format("The memory budget of {} is too small: it idles the workers {} of the time",
                       size_text(facts.budget), share_text(sums.costs.cramped_seconds));
  } else {
    text = fmt::format("{} sets the pace: it takes {} an example, {} of the workers' time",
                       subject_of(blame, facts), seconds_text(blamed_seconds(blame, sums)),
                       share_text(sums.costs.seconds_in(blame.stage)));
  }
  return fmt::format("{}. The consumer waits {} of the time.", text, waits);
}

}  // namespace

ThroughputChange change_between(const Period& before, const Period& after) {
  return {after.first_batch(), examples_per_second(before.usual()),
          examples_per_second(after.usual())};
}

std::string change_text(const ThroughputChange& change, std::string_view unit) {
  const std::string figures = fmt::format("from {} to {} {}/s", rounded_text(change.before),
                                          rounded_text(change.after), unit);
  return change.is_collapse()
             ? fmt::format("Throughput fell {}.", figures)
             : fmt::format("Throughput rose {} at batch {}.", figures, change.batch);
}

Verdict reach_verdict(const std::deque<Period>& periods, const LoaderFacts& facts) {
  const BatchSums& now = periods.back().usual();
  if (now.batches == 0) return {.finding = "No batch has been delivered yet."};

  Verdict verdict;
  Blame blame = with_custom_code(blame_for_pace(now), now, facts);
  verdict.finding = steady_text(blame, now, facts);
  for (std::size_t i = 1; i < periods.size(); ++i) {
    const BatchSums& before = periods[i - 1].usual();
    const BatchSums& after = periods[i].usual();
    ThroughputChange& change =
        verdict.changes.emplace_back(change_between(periods[i - 1], periods[i]));
    const BatchSums& slow = change.is_collapse() ? after : before;
    const BatchSums& fast = change.is_collapse() ? before : after;
    const Blame culprit =
        with_custom_code(blame_for_difference(slow, fast, facts.workers), slow, facts);
    change.cause = culprit.cause;
    if (&after != &now) continue;
    if (change.is_collapse()) {
      blame = culprit;
      verdict.finding = collapse_text(change, blame, before, after, facts);
    } else {
      verdict.finding = change_text(change, "examples") + " " + verdict.finding;
    }
  }
  verdict.cause = blame.cause;
  verdict.bottleneck = bottleneck_of(blame, facts);
  verdict.advice = advise(blame, now, facts);
  return verdict;
}

}  // namespace detail
}  // namespace headrace
