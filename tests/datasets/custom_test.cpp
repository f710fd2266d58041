#include <atomic>

#include <gtest/gtest.h>

#include "src/base/core/access.h"
#include "src/stream/reader.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

class FunctionReader final : public ExampleReader {
 public:
  using Get = std::function<Example(std::size_t, const std::stop_token&)>;

  FunctionReader(Schema schema, bool blocks, Get get)
      : schema_(std::move(schema)), blocks_(blocks), get_(std::move(get)) {}

  std::size_t size() const override { return 12; }
  Schema schema() const override { return schema_; }
  bool blocks() const override { return blocks_; }
  std::string key(std::size_t index) const override { return "id" + std::to_string(index); }
  Example get(std::size_t index, const std::stop_token& stop) const override {
    return get_(index, stop);
  }

 private:
  Schema schema_;
  bool blocks_;
  Get get_;
};

Dataset custom(const FunctionReader::Get& get, bool blocks = true,
               const Schema& schema = pair_schema(), const CustomDatasetOptions& options = {}) {
  return CustomDataset(std::make_shared<FunctionReader>(schema, blocks, get), options);
}

TEST(CustomDataset, IsAskedOnceForAllOfAnExamplesSources) {
  for (const bool blocks : {false, true}) {
    std::atomic<int> calls = 0;
    const Dataset data =
        custom([&](std::size_t index, auto&) { return ++calls, pair_of(index); }, blocks);
    Loader loader({subset(data, 2, 12), SequentialScheme{.batch_size = 5}});
    // It works one epoch ahead, and no further.
    ASSERT_TRUE(eventually([&] { return calls >= 10; }));
    linger();
    EXPECT_EQ(calls, 10);
    EXPECT_EQ(take_epoch(loader)[3], (Delivered{"id5", {scalar(5), scalar(5)}}));
  }
}

TEST(CustomDataset, ThatBlocksGetsMoreCallsAtOnceThanThereAreWorkers) {
  for (const bool blocks : {false, true}) {
    std::atomic<int> waiting = 0;
    const auto wait_for_stop = [&](std::size_t index, const std::stop_token& stop) {
      ++waiting;
      EXPECT_TRUE(eventually([&] { return stop.stop_requested(); }));
      return pair_of(index);
    };
    const Loader loader({custom(wait_for_stop, blocks), SequentialScheme{}}, {.workers = 1});
    ASSERT_TRUE(eventually([&] { return waiting >= (blocks ? 2 : 1); }));
    linger();
    EXPECT_EQ(waiting > 1, blocks);
  }
}

TEST(CustomDataset, MayGiveImageFilesWhichAreFusedCachedAndPacked) {
  const auto file_of = [](std::size_t index) { return encode_jpeg(make_picture(30, 40, index)); };
  const Schema schema{{{"features", DType::uint8, {3, varying, varying}}}};
  const Dataset files = custom(
      [&](std::size_t index, auto&) {
        const std::vector<std::uint8_t> file = file_of(index);
        return Example{{"features", Tensor(file, {std::ssize(file)})}};
      },
      true, schema);
  const Dataset pixels = custom(
      [&](std::size_t index, auto&) {
        return Example{{"features", decode_jpeg(file_of(index))}};
      },
      false, schema);
  const auto crops = [](const Dataset& data) {
    return run(DataStream(data, ShuffledScheme{5}) | RandomFixedSizeCrop(8, 8),
               {.cache_bytes = 1_MiB}, 4);
  };
  EXPECT_EQ(crops(files), crops(pixels));
  const TempFolder folder;
  EXPECT_EQ(crops(packed(files, folder / "files.hrp")), crops(pixels));
}

TEST(CustomDataset, ThatVariesIsNeverServedFromTheCacheAndIsNamedByItsClass) {
  for (const bool blocks : {false, true}) {
    std::atomic<std::size_t> calls = 0;
    const auto get = [&](std::size_t index, auto&) {
      return pair_of(++calls % 50 == 0 ? 99 : index);
    };
    Loader loader({custom(get, blocks), ShuffledScheme{5}}, {.workers = 3, .cache_bytes = 1_MiB});
    for (int epoch = 0; epoch < 6; ++epoch) EXPECT_EQ(take_epoch(loader).size(), 12);
    EXPECT_EQ(loader.profile().cache.hits, 0);
    EXPECT_EQ(loader.profile().cache.refused, "FunctionReader");
  }
}

TEST(CustomDataset, ThatIsDeclaredDeterministicIsCachedUnchecked) {
  std::atomic<int> calls = 0;
  const Dataset data = custom([&](std::size_t index, auto&) { return ++calls, pair_of(index); },
                              false, pair_schema(), {.deterministic = true});
  run({data, SequentialScheme{12}}, {.workers = 1, .cache_bytes = 1_MiB}, 20);
  EXPECT_EQ(calls, 12);
}

TEST(CustomDataset, ThatVariesIsRefusedByWhatStoresOneResultUnlessItIsDeclared) {
  const auto check = [](const Dataset& data) {
    detail::require_deterministic(*detail::Access::impl(data), "pack");
  };
  std::size_t calls = 0;
  const auto varying = [&](std::size_t index, auto&) {
    return pair_of(++calls % 10 == 0 ? 99 : index);
  };
  const Dataset steady = custom([](std::size_t index, auto&) {
    if (index == 3) throw DataError("its row is null");
    return pair_of(index);
  });
  EXPECT_NO_THROW(check(steady));
  EXPECT_NO_THROW(check(custom(varying, true, pair_schema(), {.deterministic = true})));
  EXPECT_ERROR(UsageError, "pack: the data set 'FunctionReader' gives different results",
               check(concatenate({steady, subset(custom(varying), 4, 5), steady})));
}

TEST(CustomDataset, SaysWithDataErrorWhatMayBeSkipped) {
  const Dataset data = custom([](std::size_t index, auto&) {
    if (index == 3) throw DataError("its row is null");
    if (index == 10) throw std::logic_error("a bug");
    return index == 11 ? Example{{"features", Tensor()}} : pair_of(index);
  });
  EXPECT_ERROR(DataError, "example id3: its row is null", load_all(data));
  const auto skipping = [&](std::size_t begin, std::size_t end) {
    return run({subset(data, begin, end), SequentialScheme{}, {.on_error = OnError::skip}});
  };
  EXPECT_EQ(skipping(0, 10).size(), 9);
  EXPECT_ERROR(DataError, "example id10: a bug", skipping(10, 11));
  EXPECT_ERROR(UsageError, "example id11: expected 'features: int64 ()'", skipping(11, 12));
  EXPECT_ERROR(UsageError, "null", CustomDataset(nullptr));
}

}  // namespace
}  // namespace headrace::testing
