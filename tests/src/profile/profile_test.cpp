// Real loaders. Where a time is checked, it is only against a sleep that must lie inside it.

#include <algorithm>
#include <sstream>

#include <gtest/gtest.h>

#include "src/base/text/escape.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;

void sleep_ms(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

const StageProfile& stage_named(const Profile& profile, std::string_view name) {
  return profile.stages.at(std::ranges::find(profile.stages, name, &StageProfile::name) -
                           profile.stages.begin());
}

Profile profile_of_epoch(const DataStream& stream, const LoaderOptions& options = {}) {
  Loader loader(stream, options);
  take_epoch(loader);
  return loader.profile();
}

TEST(Profiles, AFusedPassIsDividedAmongDecodingAndItsTransformers) {
  const TempFolder folder;
  write_pets(folder, 8);
  const Profile profile =
      profile_of_epoch(DataStream(open(folder.path()), SequentialScheme{}) | Resize(32, 32) |
                       RandomFlip() | ScaleAndShift(2, 0) | Flatten());
  std::vector<std::string> busy;
  std::vector<std::string> free;
  for (const StageProfile& stage : profile.stages) {
    (stage.busy_seconds > 0 ? busy : free).push_back(stage.name);
  }
  EXPECT_THAT(busy, ElementsAre("read", "decode", "resize", "scale_and_shift", "consumer"));
  EXPECT_THAT(free, ElementsAre("random_flip", "flatten"));
}

TEST(Profiles, ASlowExampleIsNamedWithItsStageEvenAmongTinyOnes) {
  const Mapping stumble(
      [](Tensor value) {
        if (value.values<std::int64_t>()[0] == 1777) sleep_ms(100);
        return value;
      },
      {.name = "stumble"});
  const Profile profile = profile_of_epoch(DataStream(numbers(2000), SequentialScheme{}) | stumble);
  EXPECT_EQ(profile.slowest.size(), 10);
  const auto slow = std::ranges::find(profile.slowest, "1777", &SlowExample::key);
  ASSERT_NE(slow, profile.slowest.end());
  EXPECT_GE(slow->ms, 100);
  EXPECT_EQ(slow->stage, "stumble");
  EXPECT_GE(stage_named(profile, "stumble").busy_seconds, 0.1);
  EXPECT_GE(profile.timeline.at(1777 / 128).ready_ms, 100);
}

TEST(Profiles, SlowReadsAreCountedAsFromStorageAndStarveTheWorkers) {
  const TempFolder folder;
  folder.write("only.jpg", encode_jpeg(make_picture(16, 16, 1)));
  const auto storage = std::make_shared<WatchedStorage>();
  storage->before_read = [](const auto&...) { sleep_ms(100); };
  const Profile profile =
      profile_of_epoch(DataStream(open(folder.path(), {.storage = storage}), SequentialScheme{}));
  const BatchProfile& batch = profile.timeline.at(0);
  EXPECT_EQ(batch.storage_reads, 1);
  EXPECT_EQ(batch.bytes_read, file_size(folder / "only.jpg"));
  EXPECT_GE(batch.slowest.ms, 100);
  EXPECT_EQ(profile.reads.from_page_cache, 0);
  EXPECT_GE(stage_named(profile, "read").busy_seconds, 0.1);
  EXPECT_GT(stage_named(profile, "decode").starved_seconds, 0);
}

TEST(Profiles, TheConsumersTimeIsItsOwnAndBlocksTheWorkers) {
  Loader loader(DataStream(numbers(40), SequentialScheme{.batch_size = 10}));
  for ([[maybe_unused]] const Batch& batch : loader) sleep_ms(10);
  const Profile profile = loader.profile();
  EXPECT_GE(profile.consumer_ms.total, 40);
  EXPECT_GE(profile.timeline.at(3).consumer_ms, 10);
  EXPECT_GE(profile.epochs.at(0).seconds, 0.04);
  EXPECT_TRUE(
      eventually([&] { return stage_named(loader.profile(), "decode").blocked_seconds > 0; }));
}

TEST(Profiles, CallbacksHearOfEachBatchAndOfACollapseAsItHappens) {
  std::vector<BatchProfile> batches;
  std::optional<Verdict> alarm;
  const auto note_alarm = [&](const Verdict& verdict) { alarm = verdict; };
  Loader loader(DataStream(numbers(100'000), SequentialScheme{.batch_size = 10}),
                {.on_batch = [&](const BatchProfile& batch) { batches.push_back(batch); },
                 .on_collapse = note_alarm});
  // The consumer slows down until it is told, which a busy machine can only put off.
  for (auto batch = loader.begin(); !alarm && batches.size() < 400; ++batch) {
    if (batches.size() > 200) sleep_ms(70);
  }
  ASSERT_TRUE(alarm.has_value());
  EXPECT_TRUE(alarm->changes.back().is_collapse());
  for (std::size_t number = 0; number < batches.size(); ++number) {
    ASSERT_EQ(batches[number].number, number);
    ASSERT_EQ(batches[number].examples, 10);
  }
}

TEST(Profiles, AnyThreadMayAskForOneAtAnyTime) {
  const Trace trace({.most_events = 100});
  Loader loader(DataStream(numbers(3000), ShuffledScheme{.batch_size = 10}), {.trace = trace});
  EXPECT_EQ(loader.profile().verdict.cause, Cause::unknown);
  const std::jthread watcher([&] {
    EXPECT_TRUE(eventually([&] {
      std::ostringstream json;
      trace.write_json(json);
      return loader.profile().timeline.size() == 300;
    }));
  });
  take_epoch(loader);
}

TEST(Traces, KeepOnlyTheirLatestEvents) {
  const Trace trace({.most_events = 50});
  run(DataStream(numbers(1000), SequentialScheme{.batch_size = 10}), {.trace = trace});
  std::ostringstream json;
  trace.write_json(json);
  std::istringstream lines(json.str());
  int events = 0;
  for (std::string line; std::getline(lines, line);)
    events += line.starts_with("{\"name\"") ? 1 : 0;
  EXPECT_EQ(events, 50);
  EXPECT_THAT(json.str(), ::testing::Not(HasSubstr("\"dropped_events\":0")));
}

TEST(Pages, AreDrawnFromAnyFiguresAtAll) {
  const std::string page =
      to_html({.bad_count = 1}, {.curves = {{"empty"}, {"wild", {NAN, 1e308, -INFINITY, 3}}}});
  EXPECT_THAT(page, HasSubstr("<h2>wild</h2>"));
  EXPECT_THAT(page, ::testing::Not(::testing::ContainsRegex("[^a-z](nan|inf)[^a-z]")));
}

TEST(FileNames, StayInertTextInEverySetting) {
  const std::string name = "<a b=\"c\">&\\\x1b\xc2\x9b猫\xff\xed\xa0\x80\xe7\x8c";
  const std::string tail = R"(猫\xff\xed\xa0\x80\xe7\x8c)";
  EXPECT_EQ(detail::printable_text(name), R"(<a b="c">&\\x1b\u009b)" + tail);
  EXPECT_EQ(detail::html_text(name), R"(&#60;a b=&#34;c&#34;&#62;&#38;\\x1b\u009b)" + tail);
  EXPECT_EQ(detail::json_text(name), R"("<a b=\u0022c\u0022>&\u005c\u001b\u009b猫)"
                                     "\uFFFDff\uFFFDed\uFFFDa0\uFFFD80\uFFFDe7\uFFFD8c\"");
}

}  // namespace
}  // namespace headrace::testing
