#include <atomic>

#include <gtest/gtest.h>

#include "src/base/core/access.h"
#include "src/stream/reader.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

DataStream rows_by(std::size_t batch_size, bool drop_last = false) {
  return {numbers(20), SequentialScheme{batch_size, drop_last}};
}

Filter multiples_of(std::int64_t factor, const FilterOptions& options = {}) {
  return Filter(
      [factor](const Example& example) {
        return example.at("targets").values<std::int64_t>()[0] % factor == 0;
      },
      options);
}

/// Sequences of these lengths, which count from 1.
DataStream sequences(const Numbers& lengths, std::size_t batch_size) {
  std::vector<Tensor> rows;
  for (const std::int64_t length : lengths)
    rows.emplace_back(count_up(1, length + 1), Shape{length});
  return {ArrayDataset({{"features", RaggedTensor::from_rows(rows)},
                        {"targets", Tensor(lengths, {std::ssize(lengths)})}}),
          SequentialScheme{batch_size}};
}

TEST(Filter, FillsTheBatchesUpAgainInEveryEpoch) {
  Loader loader(rows_by(3) | multiples_of(3));
  EXPECT_TRUE(loader.stream().is_sequential());
  loader.begin();
  for (int epoch = 0; epoch < 2; ++epoch) {
    EXPECT_EQ(batches_of(loader), (std::vector<Numbers>{{0, 3, 6}, {9, 12, 15}, {18}}));
  }
  EXPECT_EQ(batches_of(rows_by(4, true) | multiples_of(3)), (std::vector<Numbers>{{0, 3, 6, 9}}));
  EXPECT_EQ(joined(batches_of(rows_by(3) | multiples_of(2) | multiples_of(3))),
            Numbers({0, 6, 12, 18}));
  EXPECT_THAT(batches_of(rows_by(3) | Filter([](const Example&) { return false; })),
              ::testing::IsEmpty());
}

TEST(Filter, SeesTheSourcesAsTheyAreAtItsPlaceAndChangesNoDraw) {
  const auto is_even = [](const Tensor& value) {
    return value.values<std::int64_t>()[0] / draw_unit % 2 == 0;
  };
  const Filter even([&](const Example& example) { return is_even(example.at("features")); });
  const DataStream drawn = rows_by(3) | with_draws();
  std::vector<Delivered> expected = run(drawn, {}, 2);
  std::erase_if(expected, [&](const Delivered& example) { return !is_even(example.sources[0]); });
  EXPECT_EQ(run(drawn | even, {}, 2), expected);
  for (const Delivered& example : run(drawn | even | Cast(DType::int8))) {
    EXPECT_EQ(example.sources[0].dtype(), DType::int8);
  }
}

TEST(Filter, ByLabelReadsNoImageThatItRejectsAndKeepsTheRestFused) {
  const TempFolder folder;
  write_pets(folder, 10);
  const auto storage = std::make_shared<WatchedStorage>();
  std::atomic<int> dogs_read = 0;
  storage->before_read = [&](const std::filesystem::path& path, auto...) {
    dogs_read += path.filename().native().starts_with("dog") ? 1 : 0;
  };
  const DataStream pets(open(folder.path(), {.storage = storage}), ShuffledScheme{4});
  const auto cats = [&](const FilterOptions& options) {
    return pets | Resize(20) | multiples_of(2, options) | RandomFixedSizeCrop(8, 8);
  };
  Loader loader(cats({.which_sources = {"targets"}}));
  const std::vector<Delivered> by_label = take_epoch(loader);
  EXPECT_EQ(by_label.size(), 5);
  EXPECT_EQ(dogs_read, 0);
  EXPECT_THAT(loader.profile().plan, HasSubstr("fused(resize | random_fixed_size_crop)"));
  EXPECT_EQ(run(cats({}), {.cache_bytes = 1_MiB}), by_label);
  EXPECT_GT(dogs_read, 0);
}

TEST(Filter, HidesABadSourceOfWhatItRejectsWhetherOrNotTheReadsWait) {
  struct OddFeaturesAreBad final : detail::Reader {
    explicit OddFeaturesAreBad(bool cold) : Reader(6, pair_schema()), is_cold(cold) {}
    std::string key(std::size_t index) const override { return std::to_string(index); }
    std::string origin(std::size_t index) const override { return key(index); }
    detail::Record fetch(std::size_t index, std::size_t source,
                         const detail::Fetch& fetch) const override {
      if (is_cold && !fetch.ask_to_wait()) return detail::Pending{};
      if (source == 0 && index % 2 == 1) throw DataError(key(index) + " is damaged");
      return detail::row_of(rows, index);
    }
    bool is_cold;
    Source rows{"", Tensor(count_up(0, 6), {6})};
  };
  for (const bool is_cold : {false, true}) {
    const DataStream stream(
        detail::Access::make<Dataset>(std::make_shared<const OddFeaturesAreBad>(is_cold)),
        SequentialScheme{});
    const FilterOptions by_label{.which_sources = {"targets"}};
    EXPECT_EQ(joined(batches_of(stream | multiples_of(2, by_label))), Numbers({0, 2, 4}));
    EXPECT_ERROR(DataError, "3 is damaged", run(stream | multiples_of(3, by_label)));
  }
}

TEST(Filter, WorksAfterABatchStepAndNamesItsFailures) {
  const DataStream padded = sequences({1, 2, 4, 3, 6}, 2) | Padding();
  const std::vector<Delivered> kept = run(padded | multiples_of(3));
  ASSERT_EQ(kept.size(), 2);
  EXPECT_EQ(kept[0].sources[0], Tensor(Numbers{1, 2, 3, 0}, {4}));
  EXPECT_EQ(kept[1].key, "4");
  const Filter broken([](const Example&) -> bool { throw std::runtime_error("oh"); }, {"picky"});
  EXPECT_ERROR(DataError, "picky: row 0: oh", run(padded | broken));
  EXPECT_ERROR(DataError, "picky: row 0: oh", run(rows_by(2) | broken));
}

TEST(Batching, DealsTheSameExamplesAndDrawsIntoOtherBatches) {
  EXPECT_EQ((rows_by(3) | Batching(8)).batch_size(), 8);
  EXPECT_EQ(batches_of(rows_by(3) | Batching(8)), batches_of(rows_by(8)));
  EXPECT_EQ(batches_of(rows_by(3) | Batching(8, {.drop_last = true})),
            batches_of(rows_by(8, true)));
  EXPECT_EQ(batches_of(rows_by(7) | Unpack()), batches_of(rows_by(1)));
  EXPECT_EQ(run(rows_by(7) | Unpack() | with_draws() | Batching(3), {}, 2),
            run(rows_by(3) | with_draws(), {}, 2));
  EXPECT_EQ(run(rows_by(7) | Batching(8, {true}) | with_draws() | Batching(3)),
            run(rows_by(8, true) | with_draws()));
  EXPECT_ERROR(UsageError, "at least 1", Batching(0));
}

TEST(Batching, DropsNothingOfValidationData) {
  const Pipeline training = Batching(8, {.drop_last = true});
  EXPECT_EQ(batches_of(rows_by(3) | training.for_evaluation()), batches_of(rows_by(8)));
}

TEST(Batching, CountsTheBatchesThatItDeliversInTheProfile) {
  Loader loader(rows_by(10) | Batching(3));
  take_epoch(loader);
  EXPECT_EQ(loader.profile().epochs[0].batches, 7);
  EXPECT_EQ(loader.profile().epochs[0].examples, 20);
}

TEST(Padding, FillsEachBatchToItsLongestAndMasksTheFilling) {
  Loader loader(sequences({2, 0, 3, 1}, 3) | Padding({.value = -1, .mask_dtype = DType::uint8}));
  const Schema& schema = loader.stream().schema();
  EXPECT_EQ(schema.sources[1].name, "features_mask");
  EXPECT_FALSE(schema["features"].is_ragged() || schema["features"].has_fixed_shape());
  Loader::Iterator batch = loader.begin();
  EXPECT_EQ((*batch)["features"], Tensor(Numbers{1, 2, -1, -1, -1, -1, 1, 2, 3}, {3, 3}));
  EXPECT_EQ((*batch)["features_mask"],
            Tensor(std::vector<std::uint8_t>{1, 1, 0, 0, 0, 0, 1, 1, 1}, {3, 3}));
  EXPECT_EQ((*++batch)["features"], Tensor(Numbers{1}, {1, 1}));
}

TEST(Padding, PadsImagesOnBothSidesWithOneMaskForTheChannels) {
  const std::vector<Tensor> images = {Tensor(count_up(1, 5), {2, 1, 2}),
                                      Tensor(count_up(5, 9), {2, 2, 1})};
  const auto ragged = RaggedTensor::from_rows(images);
  const DataStream stream(ArrayDataset({{"a", ragged}, {"b", ragged}}), SequentialScheme{});
  const Batch batch = *Loader(stream | Padding({.which_sources = {"a"}})).begin();
  EXPECT_EQ(batch["a"],
            Tensor(Numbers{1, 2, 0, 0, 3, 4, 0, 0, 5, 0, 6, 0, 7, 0, 8, 0}, {2, 2, 2, 2}));
  EXPECT_EQ(batch["a_mask"], Tensor(std::vector<float>{1, 1, 0, 0, 1, 0, 1, 0}, {2, 2, 2}));
  EXPECT_EQ(batch.ragged("b"), ragged);
}

TEST(Padding, ItsMaskIsChangedOnlyByATransformerThatNamesIt) {
  const DataStream padded = sequences({2, 1}, 2) | Padding();
  const auto floats = [](std::vector<float> values) { return Tensor(std::move(values), {2, 2}); };
  for (const DataStream& stream : {padded, DataStream(Merge({padded}))}) {
    const Batch scaled = *Loader(stream | ScaleAndShift(2, 3)).begin();
    EXPECT_EQ(scaled["features"], floats({5, 7, 5, 0}));
    EXPECT_EQ(scaled["features_mask"], floats({1, 1, 1, 0}));
  }
  const Batch named = *Loader(padded | ScaleAndShift(2, 3, {{"features_mask"}})).begin();
  EXPECT_EQ(named["features_mask"], floats({5, 5, 5, 3}));
}

TEST(Padding, TheMaskOfAnImageMovesWithIt) {
  const auto images =
      RaggedTensor::from_rows({Tensor(Numbers{7}, {1, 1}), Tensor(Numbers{8, 9}, {1, 2})});
  const DataStream padded =
      DataStream(ArrayDataset({{"a", images}, {"b", images}}), SequentialScheme{}) |
      parse_pipeline("declare(a, image) | declare(b, image) | padding(which_sources=a)");
  const auto first_mask_after = [&](const char* text) {
    return run(padded | parse_pipeline(text)).at(0).sources.at(1);
  };
  for (const char* text : {"random_flip(1)", "random_flip(1, which_sources=a)",
                           "random_flip(1, which_sources=a, masks=a_mask)"}) {
    EXPECT_EQ(first_mask_after(text), Tensor(std::vector<float>{0, 1}, {1, 2})) << text;
  }
  EXPECT_EQ(first_mask_after("random_flip(1, which_sources=b)"),
            Tensor(std::vector<float>{1, 0}, {1, 2}));
}

TEST(Padding, GoesByTheBatchesAtItsPlace) {
  const DataStream stream = sequences({1, 2, 3, 4}, 4);
  const Batch small = *Loader(stream | Batching(2) | Padding() | Cast(DType::int8)).begin();
  EXPECT_EQ(small["features"], Tensor(std::vector<std::int8_t>{1, 0, 1, 2}, {2, 2}));
  EXPECT_EQ((*Loader(stream | Padding() | Unpack()).begin())["features"].shape(), Shape({1, 4}));
  EXPECT_TRUE((stream | Padding() | Batching(3)).schema()["features"].is_ragged());
}

TEST(Padding, IsCheckedWhenTheStreamIsBuilt) {
  const DataStream stream = sequences({1, 2}, 2);
  EXPECT_ERROR(UsageError, "no source is ragged", rows_by(2) | Padding());
  EXPECT_ERROR(UsageError, "dense already", stream | Padding({.which_sources = {"targets"}}));
  EXPECT_ERROR(UsageError, "cannot hold the value 0.5", stream | Padding({.value = 0.5}));
  EXPECT_ERROR(UsageError, "cannot hold the value -1", stream | Cast(DType::uint8) | Padding({-1}));
  EXPECT_ERROR(UsageError, "'features_mask' already",
               stream | Rename({{"targets", "features_mask"}}) | Padding());
}

TEST(Rename, MaySwapAndLaterTransformersGoByTheNewNames) {
  const Rename swap({{"features", "targets"}, {"targets", "features"}});
  const Batch batch = *Loader(rows_by(2) | swap | Cast(DType::int8)).begin();
  EXPECT_EQ(batch.sources()[0].name, "targets");
  EXPECT_EQ(batch["targets"].dtype(), DType::int64);
  EXPECT_EQ(batch["features"].dtype(), DType::int8);
  EXPECT_ERROR(UsageError, "two sources would be called 'targets'",
               rows_by(2) | Rename({{"features", "targets"}}));
  EXPECT_ERROR(UsageError, "'features'", rows_by(2) | Rename({{"feature", "x"}}));
}

TEST(FilterSources, ReadsOnlyWhatItKeeps) {
  const TempFolder folder;
  write_pets(folder, 4);
  const auto storage = std::make_shared<WatchedStorage>();
  const DataStream pets(open(folder.path(), {.storage = storage}), SequentialScheme{});
  const DataStream labels = pets | Resize(8, 8) | FilterSources({"targets"});
  EXPECT_THAT(run(labels), ::testing::Contains(Delivered{"dog.3.jpg", {scalar(1)}}));
  EXPECT_EQ(storage->reads, 0);
  EXPECT_EQ(labels.schema().classes.size(), 2);
  EXPECT_THAT((pets | FilterSources({"features"})).schema().classes, ::testing::IsEmpty());
  EXPECT_EQ(run(pets | Padding() | FilterSources({"targets"})), run(labels));
  EXPECT_ERROR(UsageError, "'targets'", pets | FilterSources({"target"}));
}

TEST(Pipelines, ThatNameTheTargetsServeDataWithoutThem) {
  const DataStream unlabelled(ArrayDataset({{"features", Tensor(DType::uint8, {2, 4, 4})}}),
                              SequentialScheme{});
  const Pipeline pipeline = parse_pipeline(
      "center_crop(2, 2, masks=targets) | one_hot(3) | cast(int8, which_sources=targets) | "
      "filter_sources([features, targets])");
  EXPECT_EQ(run(unlabelled | pipeline), run(unlabelled | CenterCrop(2, 2)));
  EXPECT_ERROR(UsageError, "no 'targets'", unlabelled | FilterSources({"targets"}));
  EXPECT_ERROR(UsageError, "no 'targets'", unlabelled | CutMix({.which_sources = {"targets"}}));
}

TEST(BatchTransformers, PrintAsTextThatReadsBack) {
  const std::string text =
      "mixup(0.2, probability=0.5, classes=3, which_sources=[a]) | cut_mix | "
      "padding(-1, mask_dtype=uint8) | unpack | batch(8, drop_last=true) | "
      "rename([a, b], [c, d]) | filter_sources([c])";
  EXPECT_EQ(to_string(parse_pipeline(text)), text);
  EXPECT_ERROR(UsageError, "a new name for each", parse_pipeline("rename([a, b], c)"));
  EXPECT_ERROR(UsageError, "cannot be negative", parse_pipeline("batch(-1)"));
}

}  // namespace
}  // namespace headrace::testing
