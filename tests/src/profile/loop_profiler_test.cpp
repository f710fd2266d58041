// A `LoopProfiler` reads no clock, so these tests run loaders in made-up time.

#include "headrace/loop_profiler.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include <gtest/gtest.h>

#include "headrace/random.h"
#include "tests/support/errors.h"

namespace headrace::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::Not;

/// In seconds.
struct LoopTimings {
  /// A worker's, for one batch.
  double making = 0;
  double consumer = 0;
};

/// Workers that take turns, each two batches ahead, as PyTorch's do. With none, the consumer makes
/// each batch as it asks.
class MadeUpLoop {
 public:
  explicit MadeUpLoop(std::size_t workers, bool are_known = true)
      : profiler_({.name = "mine", .workers = are_known ? workers : 0}), free_at_(workers) {}

  void begin_epoch(double start = 0) {
    profiler_.begin_epoch(now_);
    std::ranges::fill(free_at_, now_ + start);
    taken_at_.assign(2 * free_at_.size(), now_);
    start_ = start;
  }

  void deliver(int batches, const LoopTimings& timings) {
    for (; batches > 0; --batches) {
      const double making = timings.making * (1 + noise * (2 * random_.uniform() - 1));
      double ready = now_ + std::exchange(start_, 0) + making;
      if (!free_at_.empty()) {
        double& free_at = free_at_[taken_at_.size() % free_at_.size()];
        const double sent_at = taken_at_[taken_at_.size() - 2 * free_at_.size()];
        ready = free_at = std::max(free_at, sent_at) + making;
      }
      const double wait = std::max(ready - now_, 1e-4);
      taken_at_.push_back(now_ += wait);
      alarms += profiler_.add_batch(now_, wait, 32) ? 1 : 0;
      now_ += timings.consumer;
      profiler_.add_consumer_time(timings.consumer);
    }
  }

  void run_epoch(double start, int batches, const LoopTimings& timings) {
    begin_epoch(start);
    deliver(batches, timings);
    profiler_.end_epoch(now_, 0);
  }

  Profile profile() const { return profiler_.profile(); }
  Verdict verdict() const { return profile().verdict; }

  double noise = 0;
  int alarms = 0;

 private:
  LoopProfiler profiler_;
  Random random_{1, "timings", {}};
  double now_ = 100;
  double start_ = 0;
  std::vector<double> free_at_;
  std::vector<double> taken_at_;
};

TEST(LoopProfiler, SteadyBurstsAreNoChangeWhetherOrNotTheWorkersAreKnown) {
  for (const std::size_t workers : {0, 1, 2, 3, 4, 8, 16, 48}) {
    for (const double noise : {0.0, 0.1, 0.5}) {
      for (const double consumer : {0.0, 0.001, 0.01}) {
        for (const bool are_known : {false, true}) {
          SCOPED_TRACE(::testing::Message() << workers << " workers, " << noise << ", " << consumer
                                            << ", " << are_known);
          MadeUpLoop loop(workers, are_known);
          loop.noise = noise;
          for (int epoch = 0; epoch < 4; ++epoch) loop.run_epoch(0.5, 403, {2, consumer});
          EXPECT_THAT(loop.verdict().changes, IsEmpty());
          EXPECT_EQ(loop.verdict().cause, Cause::loader);
        }
      }
    }
  }
}

TEST(LoopProfiler, ALoaderThatReadsAChunkAtATimeIsSteady) {
  for (const int chunk : {2, 5, 16, 17, 30, 64, 70, 90, 500}) {
    MadeUpLoop loop(0);
    loop.begin_epoch();
    for (int round = 0; round < 30; ++round) {
      loop.deliver(1, {3, 0.002});
      loop.deliver(chunk - 1, {0, 0.002});
    }
    EXPECT_THAT(loop.verdict().changes, IsEmpty()) << chunk;
    EXPECT_EQ(loop.verdict().cause, Cause::loader) << chunk;
  }
}

TEST(LoopProfiler, ACollapseAmongBurstsIsPlacedAtTheFirstLongerWait) {
  for (const std::size_t workers : {0, 2, 4, 8}) {
    for (const double making : {0.001, 0.1}) {
      MadeUpLoop loop(workers);
      loop.begin_epoch(1);
      loop.deliver(83, {making, 0.005});
      loop.deliver(80, {2, 0.005});
      const Verdict verdict = loop.verdict();
      ASSERT_EQ(verdict.changes.size(), 1) << workers;
      EXPECT_EQ(verdict.changes[0].batch, 83) << workers;
      EXPECT_EQ(verdict.bottleneck, "mine");
      EXPECT_THAT(verdict.finding, HasSubstr("The loader 'mine' became slower at batch 83"));
      EXPECT_EQ(loop.alarms, 1);
    }
  }
}

TEST(LoopProfiler, ARecoveryIsNotedAndTheVerdictIsOnWhatCameAfter) {
  MadeUpLoop loop(4);
  loop.begin_epoch();
  loop.deliver(60, {1, 0.01});
  loop.deliver(200, {0.001, 0.01});
  const Verdict verdict = loop.verdict();
  ASSERT_EQ(verdict.changes.size(), 1);
  EXPECT_FALSE(verdict.changes[0].is_collapse());
  EXPECT_NEAR(verdict.changes[0].batch, 60, 4);
  EXPECT_EQ(verdict.changes[0].cause, Cause::loader);
  EXPECT_EQ(verdict.cause, Cause::consumer);
}

TEST(LoopProfiler, AConsumerThatIsTheSlowerOrBecomesSoIsBlamed) {
  MadeUpLoop loop(4);
  loop.begin_epoch(0.1);
  loop.deliver(100, {0.02, 0.01});
  EXPECT_EQ(loop.verdict().cause, Cause::consumer);
  EXPECT_THAT(loop.verdict().advice, HasSubstr("a faster loader would gain little"));
  loop.deliver(40, {0.02, 0.2});
  EXPECT_EQ(loop.verdict().bottleneck, "consumer");
  EXPECT_THAT(loop.verdict().finding, HasSubstr("The consumer became slower"));
}

TEST(LoopProfiler, OnlyALoaderThatWorksAheadIsTheSlowerForTheSmallerShare) {
  MadeUpLoop in_turns(0);
  in_turns.run_epoch(0, 100, {0.03, 0.07});
  EXPECT_EQ(in_turns.verdict().cause, Cause::consumer);
  EXPECT_THAT(in_turns.verdict().advice, HasSubstr("give back 30% of the time at most"));
  MadeUpLoop ahead(1);
  ahead.run_epoch(0, 100, {0.1, 0.07});
  EXPECT_EQ(ahead.verdict().cause, Cause::loader);
  EXPECT_THAT(ahead.verdict().finding, HasSubstr("waits 30% of the time"));
  MadeUpLoop nearly(1);
  nearly.run_epoch(0, 100, {0.1, 0.085});
  EXPECT_EQ(nearly.verdict().cause, Cause::consumer);
}

TEST(LoopProfiler, SlowStartsAreNoCollapseButAreBlamedIfEveryEpochHasOne) {
  MadeUpLoop each(2);
  MadeUpLoop first(2);
  for (int epoch = 0; epoch < 6; ++epoch) {
    each.run_epoch(3, 100, {0.001, 0.01});
    first.run_epoch(epoch == 0 ? 30 : 0, 100, {0.001, 0.01});
  }
  EXPECT_THAT(each.verdict().changes, IsEmpty());
  EXPECT_EQ(each.verdict().cause, Cause::loader);
  EXPECT_THAT(each.verdict().finding, HasSubstr("takes 3 s to start, which is 75%"));
  EXPECT_THAT(each.verdict().advice, HasSubstr("each epoch's first batch"));
  EXPECT_EQ(first.verdict().cause, Cause::consumer);
}

TEST(LoopProfiler, OneStallOnEitherSideDecidesNothing) {
  for (const LoopTimings stall : {LoopTimings{60, 0.01}, LoopTimings{0.2, 60}}) {
    for (const int before : {0, 1, 50}) {
      MadeUpLoop loop(4, false);
      loop.begin_epoch();
      loop.deliver(before, {0.2, 0.01});
      loop.deliver(1, stall);
      loop.deliver(300, {0.2, 0.01});
      EXPECT_THAT(loop.verdict().changes, IsEmpty()) << before;
      EXPECT_EQ(loop.verdict().cause, Cause::loader) << before;
    }
  }
}

TEST(LoopProfiler, ItDoesNotJudgeByTheFirstBurstAlone) {
  MadeUpLoop loop(4);
  EXPECT_EQ(loop.verdict().cause, Cause::unknown);
  loop.run_epoch(0, 4, {5, 0.01});
  EXPECT_EQ(loop.verdict().cause, Cause::unknown);
  EXPECT_THAT(loop.verdict().finding, HasSubstr("too early"));
  loop.run_epoch(0, 4, {5, 0.01});
  EXPECT_EQ(loop.verdict().cause, Cause::loader);
}

TEST(LoopProfiler, ItsReportsLeaveOutWhatCannotBeSeen) {
  MadeUpLoop loop(2);
  loop.run_epoch(0, 50, {0.1, 0.01});
  std::ostringstream text;
  text << loop.profile();
  for (const std::string& report : {text.str(), to_html(loop.profile())}) {
    EXPECT_THAT(report, HasSubstr("1600 examples in 50 batches"));
    for (const char* unseen : {"budget", "ready", "cache", "starved", "plan", "nan"}) {
      EXPECT_THAT(report, Not(HasSubstr(unseen)));
    }
  }
}

TEST(LoopProfiler, RefusesCallsOutOfOrderAndTimesThatAreNone) {
  LoopProfiler profiler;
  EXPECT_ERROR(UsageError, "call begin_epoch first", profiler.add_batch(1, 1, 1));
  EXPECT_ERROR(UsageError, "call begin_epoch first", profiler.end_epoch(1, 1));
  profiler.begin_epoch(0);
  EXPECT_ERROR(UsageError, "0 seconds or more", profiler.add_batch(1, -1, 1));
}

}  // namespace
}  // namespace headrace::testing
