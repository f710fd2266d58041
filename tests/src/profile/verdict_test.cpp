// The recorder reads no clock, so these tests feed it made-up timings.

#include <gtest/gtest.h>

#include "headrace/literals.h"
#include "headrace/random.h"
#include "src/profile/idle_meter.h"
#include "src/profile/recorder.h"
#include "tests/support/errors.h"

namespace headrace::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::Not;
using Form = detail::LoaderFacts::Form;

/// One batch of 128 on two workers, in milliseconds of each thread.
struct Timings {
  double consumer = 0;
  double read = 1;
  double decode = 6;
  double crop = 0.5;
  double mine = 0.5;
  double starved = 0;
  double cramped = 0;
  /// Each read's latency, if it goes to storage.
  double latency = 0;
};

constexpr Timings slow_storage{.read = 0, .starved = 193, .latency = 0.3125};

class Verdicts : public ::testing::Test {
 protected:
  Verdicts() { recorder.begin_epoch(0, 0); }

  /// The consumer waits for as long as the workers take, less its own time and what they are ahead.
  void deliver(int batches, const Timings& timings) {
    for (; batches > 0; --batches) {
      const double ms = 1e-3 * (1 + noise * (2 * random.uniform() - 1));
      const std::uint64_t from_storage = timings.latency > 0 ? 128 : 0;
      const detail::Costs costs{.stage_seconds = {ms * timings.read, ms * timings.decode,
                                                  ms * timings.crop, ms * timings.mine},
                                .pool_seconds = 128 * ms * timings.latency,
                                .starved_seconds = ms * timings.starved,
                                .cramped_seconds = ms * timings.cramped,
                                .bytes_read = 128 * 23_KiB,
                                .page_cache_reads = 128 - from_storage,
                                .storage_reads = from_storage,
                                .pixels_decoded = 1,
                                .pixels_stored = pixels_per_pixel_used};
      const double late = std::max(0.0, costs.worker_seconds() / 2 - ms * timings.consumer);
      const double wait = std::max(0.0, late - lead);
      lead -= late - wait;
      alarms += recorder.add_batch({.examples = 128,
                                    .wait = wait,
                                    .consumer = ms * timings.consumer,
                                    .is_cold_start = recorder.batches() == 0,
                                    .costs = costs});
    }
  }

  Verdict verdict() const { return recorder.verdict(facts); }

  detail::Recorder recorder{2};
  detail::LoaderFacts facts{.stages = {"read", "decode", "crop", "mine"},
                            .form = Form::image_files,
                            .stored_bytes = 560_MiB,
                            .workers = 2,
                            .cores = 2,
                            .budget = 2_MiB,
                            .ample_budget = 11_MiB,
                            .available_memory = 8_GiB};
  Random random{1, "timings", {}};
  double noise = 0;
  /// The seconds of work that are done ahead.
  double lead = 0;
  std::uint64_t pixels_per_pixel_used = 100;
  int alarms = 0;
};

TEST_F(Verdicts, StorageThatTurnsSlowIsFoundWithItsBatchItsFactorAndTheSizesToFixIt) {
  deliver(19, {});
  deliver(30, slow_storage);
  const Verdict found = verdict();
  EXPECT_EQ(found.cause, Cause::storage);
  EXPECT_EQ(found.bottleneck, "read");
  EXPECT_EQ(
      found.finding,
      "Reads became 40 times slower at batch 19 and now wait for storage. Throughput fell from "
      "32,000 to 1,300 examples/s.");
  EXPECT_EQ(found.advice, "Pack the data (616.0 MiB), or allow `--cache 768M`.");
  EXPECT_EQ(alarms, 1);
}

TEST_F(Verdicts, TheAlarmComesWithinAFewBatches) {
  deliver(19, {});
  deliver(4, slow_storage);
  EXPECT_EQ(alarms, 1);
}

TEST_F(Verdicts, ACollapseIsPlacedWhereItBeganThoughWorkDoneAheadHidIt) {
  deliver(500, {.consumer = 20});
  lead = 3;
  deliver(35, {.consumer = 20, .starved = 193, .latency = 10});
  EXPECT_EQ(alarms, 0) << "the consumer has not yet waited";
  deliver(20, {.consumer = 20, .starved = 193, .latency = 10});
  EXPECT_EQ(alarms, 1);
  EXPECT_EQ(verdict().changes.at(0).batch, 500);
  EXPECT_EQ(verdict().cause, Cause::storage);
}

TEST_F(Verdicts, ACollapseIsPlacedExactlyLateInALongNoisyRunWithHiccups) {
  noise = 0.6;
  deliver(20'000, {});
  deliver(1, {.decode = 5000});
  deliver(40, {});
  deliver(20, {.mine = 400});
  ASSERT_EQ(verdict().changes.size(), 1);
  EXPECT_EQ(verdict().changes[0].batch, 20'041);
  EXPECT_THAT(verdict().finding, HasSubstr("The transformer 'mine' became"));
}

TEST_F(Verdicts, StorageThatWasAlwaysSlowIsTheCauseButNoCollapse) {
  // Decoding takes longer than the workers are starved, but it is not what limits them.
  deliver(100, {.starved = 5, .latency = 10});
  EXPECT_EQ(verdict().cause, Cause::storage);
  EXPECT_THAT(verdict().finding, HasSubstr("23.0 KiB take 10 ms, and 100% wait for storage"));
  EXPECT_THAT(verdict().changes, IsEmpty());
}

TEST_F(Verdicts, HeavyDecodingIsToldFromTheRest) {
  deliver(100, {.consumer = 2, .decode = 60, .latency = 10});
  EXPECT_EQ(verdict().cause, Cause::decode);
  EXPECT_EQ(verdict().bottleneck, "decode");
  EXPECT_THAT(verdict().finding, HasSubstr("470 µs an example, 97% of the workers' time"));
}

TEST_F(Verdicts, OneSlowTransformerIsNamed) {
  deliver(100, {.mine = 50});
  EXPECT_EQ(verdict().cause, Cause::transformer);
  EXPECT_EQ(verdict().bottleneck, "mine");
  EXPECT_THAT(verdict().advice, HasSubstr("'mine'"));
}

TEST_F(Verdicts, ASlowConsumerIsBlamedHoweverBusyTheLoader) {
  deliver(10, {.consumer = 75, .mine = 100});
  EXPECT_EQ(verdict().cause, Cause::consumer);
  EXPECT_EQ(verdict().bottleneck, "consumer");
  EXPECT_THAT(verdict().finding, HasSubstr("75 ms a batch"));
}

TEST_F(Verdicts, AConsumerThatSlowsDownIsNoFaultOfTheLoaders) {
  deliver(50, {.consumer = 10});
  deliver(20, {.consumer = 200});
  EXPECT_EQ(verdict().cause, Cause::consumer);
  EXPECT_THAT(verdict().finding, HasSubstr("The consumer became 20 times slower at batch 50."));
}

TEST_F(Verdicts, ATinyBudgetGetsASizeThatWouldDo) {
  deliver(100, {.cramped = 8});
  EXPECT_EQ(verdict().cause, Cause::budget);
  EXPECT_THAT(verdict().finding, HasSubstr("budget of 2.0 MiB is too small"));
  EXPECT_EQ(verdict().advice, "Allow `--memory-budget 12M`.");
}

TEST_F(Verdicts, ASteadyRunRaisesNoAlarmHoweverNoisyOrBursty) {
  noise = 0.9;
  deliver(3000, {.decode = 200});
  for (int burst = 0; burst < 100; ++burst) {
    deliver(1, {.starved = 1900, .latency = 10});
    deliver(9, {});
  }
  EXPECT_EQ(alarms, 0);
  EXPECT_THAT(verdict().changes, IsEmpty());
}

TEST_F(Verdicts, NeitherTheFirstBatchNorOneHiccupDecidesAnything) {
  deliver(1, {.starved = 9000, .latency = 4000});
  deliver(20, {.consumer = 10});
  deliver(1, {.consumer = 10, .starved = 60'000, .latency = 1000});
  for (const int batches : {0, 3, 100}) {
    deliver(batches, {.consumer = 10});
    EXPECT_EQ(verdict().cause, Cause::consumer);
    EXPECT_THAT(verdict().changes, IsEmpty());
  }
  EXPECT_EQ(alarms, 0);
}

TEST_F(Verdicts, UsingUpWhatWasReadyAheadIsNoCollapse) {
  lead = 10;
  deliver(400, {.decode = 100});
  EXPECT_EQ(alarms, 0);
  EXPECT_EQ(verdict().cause, Cause::decode);
}

TEST_F(Verdicts, ARecoveryIsNotedAndTheVerdictIsOnWhatCameAfter) {
  deliver(20, {});
  deliver(20, slow_storage);
  deliver(20, {});
  ASSERT_EQ(verdict().changes.size(), 2);
  EXPECT_FALSE(verdict().changes[1].is_collapse());
  EXPECT_EQ(verdict().changes[1].cause, Cause::storage);
  EXPECT_EQ(verdict().cause, Cause::decode);
  EXPECT_THAT(verdict().finding, HasSubstr("rose from 1,300 to 32,000 examples/s at batch 40"));
  EXPECT_EQ(alarms, 1);
}

TEST_F(Verdicts, AdviceOnStorageOffersOnlyWhatCanBeDone) {
  deliver(10, slow_storage);
  facts.form = Form::pack;
  EXPECT_EQ(verdict().advice, "Use `--block-shuffle` if seeks are slow, or allow `--cache 768M`.");
  facts.is_block_shuffled = true;
  facts.stored_bytes = 11_GiB;
  EXPECT_EQ(verdict().advice,
            "Move the data to faster storage, or use `--disk-cache 16G` if it is on a network.");
  facts.prefix_bytes = 800_MiB;
  EXPECT_EQ(verdict().advice, "Allow `--cache 1G`.");
  facts.form = Form::arrays;
  EXPECT_THAT(verdict().advice, HasSubstr("--jpeg-quality"));
}

TEST_F(Verdicts, APackIsNotOfferedWhereWholeImagesAreDecoded) {
  pixels_per_pixel_used = 1;
  facts.cores = 8;
  facts.prefix_bytes = 300_MiB;
  deliver(10, {});
  EXPECT_EQ(verdict().advice, "Allow `--cache 384M`, or use all the cores with `--workers 8`.");
}

TEST_F(Verdicts, AUsersDataSetIsBlamedByNameInASteadyRunAndInACollapse) {
  facts.customs = {{.name = "Scans"}};
  deliver(20, {.read = 50});
  EXPECT_EQ(verdict().cause, Cause::dataset);
  EXPECT_EQ(verdict().bottleneck, "Scans");
  EXPECT_THAT(verdict().finding, HasSubstr("The data set 'Scans' sets the pace, at 390 µs"));
  deliver(20, {.read = 1000});
  EXPECT_EQ(verdict().changes.at(0).cause, Cause::dataset);
  EXPECT_THAT(verdict().finding, HasSubstr("The data set 'Scans' became 20 times slower"));
  facts.has_other_data = true;
  EXPECT_THAT(verdict().finding, HasSubstr("The data set made of 'Scans' and other data"));
}

TEST_F(Verdicts, OnlyADataSetThatIsDeclaredDeterministicIsOfferedACacheOrAPack) {
  facts.prefix_bytes = 300_MiB;
  facts.prefix_end = 4;
  for (const Timings& timings :
       {Timings{.read = 20}, Timings{.decode = 300}, Timings{.mine = 3000}}) {
    deliver(30, timings);
    for (const std::optional<bool> declared : {std::optional<bool>(), {false}, {true}}) {
      facts.customs = {{.name = "Scans", .is_deterministic = declared}};
      const std::string advice = verdict().advice;
      EXPECT_EQ(advice.find("cache") != std::string::npos, declared == true) << advice;
      EXPECT_TRUE(declared == true || advice.find("ack the data") == std::string::npos) << advice;
    }
  }
}

TEST_F(Verdicts, ThereIsNoneBeforeTheFirstBatchAndOneAfterIt) {
  EXPECT_EQ(verdict().cause, Cause::unknown);
  deliver(1, {});
  EXPECT_EQ(verdict().cause, Cause::decode);
  EXPECT_THAT(verdict().finding, Not(HasSubstr("nan")));
}

TEST_F(Verdicts, ALongRunKeepsAShortTimelineAndTheRightPercentiles) {
  for (int round = 0; round < 50; ++round) {
    deliver(980, {});
    deliver(20, slow_storage);
  }
  Profile profile;
  recorder.report(profile, [](const detail::TimedExample&) { return SlowExample{}; });
  EXPECT_EQ(verdict().changes.size(), 16);
  EXPECT_LE(profile.timeline.size(), 1024);
  std::uint64_t batches = 0;
  double waited = 0;
  for (const BatchProfile& entry : profile.timeline) {
    ASSERT_EQ(entry.number, batches);
    batches += entry.batches;
    waited += entry.wait_ms * static_cast<double>(entry.batches);
  }
  EXPECT_EQ(batches, 50'000);
  EXPECT_NEAR(waited, 49'000 * 4 + 1000 * 100, 1e-3);
  EXPECT_NEAR(profile.timeline.back().longest_wait_ms, 100, 1e-9);

  const Distribution& waits = profile.batch_wait_ms;
  EXPECT_NEAR(waits.p90, 4, 0.08);
  EXPECT_NEAR(waits.p99, 100, 2);
  EXPECT_NEAR(waits.total, waited, 1e-3);
  EXPECT_EQ(waits.histogram.front().count, 49'000);
  EXPECT_EQ(waits.histogram.back().count, 1000);
  EXPECT_LE(waits.histogram.back().low_ms, 100);
  EXPECT_GT(waits.histogram.back().high_ms, 100);
}

TEST(IdleTime, IsPutDownToReadsToMemoryOrToTheConsumer) {
  detail::IdleMeter meter(4, 0);
  auto last = [&, now = 0.0](double seconds, const detail::PoolState& state) mutable {
    meter.set_state(state);
    return meter.advance(now += seconds);
  };
  last(1, {.busy_workers = 1, .has_compute = true});
  last(2, {.busy_workers = 1, .reads_in_flight = 6});
  last(4, {.reads_in_flight = 128, .readers_are_full = true, .lacks_memory = true});
  last(8, {.busy_workers = 1, .lacks_memory = true});
  const detail::IdleMeter::Totals totals = last(16, {});
  EXPECT_EQ(totals.workers_starved, 2 * 3 + 4 * 4);
  EXPECT_EQ(totals.starved_per_read, 1 + 0.125);
  EXPECT_EQ(totals.workers_cramped, 8 * 3);
  EXPECT_EQ(totals.workers_blocked, 16 * 4);
  EXPECT_EQ(totals.reads_starved, 1 + 8);
  EXPECT_EQ(totals.reads_blocked, 16);
}

}  // namespace
}  // namespace headrace::testing
