#include <algorithm>
#include <atomic>
#include <random>

#include <pthread.h>

#include "src/loader/read_limit.h"
#include "src/system/files/open_files.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

/// The file system, whose tries succeed or not as the test says.
class MoodyStorage final : public Storage {
 public:
  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    return std::make_unique<File>(*this, local_storage()->open(path));
  }

  /// Whether a read at an offset needs no waiting.
  std::function<bool(std::uint64_t offset)> is_at_hand = [](std::uint64_t) { return false; };
  mutable std::atomic<std::size_t> waits = 0;
  mutable std::atomic<std::size_t> waits_outside_the_pool = 0;
  mutable std::atomic<std::size_t> tries_outside_the_pool = 0;

 private:
  static bool is_in_the_pool() {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    return std::string_view(name.data()) == "headrace-read";
  }

  struct File final : ByteSource {
    File(const MoodyStorage& owner, std::unique_ptr<ByteSource> opened)
        : storage(owner), file(std::move(opened)) {}

    std::uint64_t size() const override { return file->size(); }

    void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
      ++storage.waits;
      if (!is_in_the_pool()) ++storage.waits_outside_the_pool;
      file->read(offset, buffer);
    }

    bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
      if (!is_in_the_pool()) ++storage.tries_outside_the_pool;
      if (!storage.is_at_hand(offset)) return false;
      file->read(offset, buffer);
      return true;
    }

    const MoodyStorage& storage;
    std::unique_ptr<ByteSource> file;
  };
};

class SlowPack : public ::testing::Test {
 protected:
  static constexpr int examples = 1200;

  SlowPack() {
    storage_->waits = storage_->waits_outside_the_pool = storage_->tries_outside_the_pool = 0;
  }

  const TempFolder folder_;
  const std::shared_ptr<MoodyStorage> storage_ = std::make_shared<MoodyStorage>();
  const Dataset arrays_ = ArrayDataset({{"features", make_picture(8, 8, 1, examples)}});
  const Dataset pack_ = packed(arrays_, folder_ / "data.hrp", {.storage = storage_});
};

TEST_F(SlowPack, WorkersStopTryingWhileReadsWaitAndReadAgainOnceTheyDoNot) {
  std::atomic<bool> is_warm = false;
  storage_->is_at_hand = [&](std::uint64_t) { return is_warm.load(); };
  Loader loader(DataStream(pack_, ShuffledScheme{.batch_size = 50}), {.workers = 2});
  take_epoch(loader);
  EXPECT_LE(storage_->tries_outside_the_pool, 4);

  is_warm = true;
  for (int epoch = 0; epoch < 3; ++epoch) take_epoch(loader);
  EXPECT_GE(storage_->tries_outside_the_pool, examples);
  EXPECT_EQ(storage_->waits_outside_the_pool, 0);
}

TEST_F(SlowPack, GivesTheSameBytesWhicheverReadsWait) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<Scheme> schemes = {SequentialScheme{.batch_size = 7},
                                       ShuffledScheme{.batch_size = 16},
                                       BlockShuffledScheme{13, false, 8, 5}};
  for (int trial = 0; trial < 36; ++trial) {
    const std::size_t ranks = 1 + random() % 3;
    const StreamOptions options{.shard = {.rank = random() % ranks, .count = ranks}};
    const auto crops = [&](const Dataset& data) {
      return DataStream(subset(data, 0, 301), schemes[trial % 3], options) |
             RandomFixedSizeCrop(4, 4);
    };
    std::atomic<std::size_t> tries = 0;
    const std::size_t period = std::array{2, 30, 700}[random() % 3];
    storage_->is_at_hand = [&](std::uint64_t) { return ++tries % period > 0; };
    const LoaderOptions loader{
        .workers = 1 + random() % 4,
        .memory_budget = std::array{0_KiB, 2_KiB, 8_KiB, 64_KiB}[random() % 4],
        .cache_bytes = random() % 2 * 30_KiB};
    ASSERT_EQ(run(crops(pack_), loader, 2), run(crops(arrays_), {}, 2)) << "trial " << trial;
  }
  EXPECT_EQ(storage_->waits_outside_the_pool, 0);
}

TEST_F(SlowPack, IsReadByBlocksInItsOwnOrder) {
  EXPECT_EQ(run(DataStream(pack_, SequentialScheme{.batch_size = 50})).size(), examples);
  EXPECT_LE(storage_->waits, examples / 4);
}

TEST_F(SlowPack, HasNoBlockReadForWhatTheCacheHolds) {
  const ArrayDataset vectors({{"features", Tensor(DType::float32, {examples, 20})}});
  for (const Dataset& data : {pack_, packed(vectors, folder_ / "v.hrp", {.storage = storage_})}) {
    Loader loader(DataStream(data, BlockShuffledScheme{50, false, 20, 4}), {.cache_bytes = 16_MiB});
    for (int epoch = 0; epoch < 2; ++epoch) take_epoch(loader);
    const std::size_t waits = storage_->waits;
    for (int epoch = 0; epoch < 3; ++epoch) take_epoch(loader);
    EXPECT_EQ(storage_->waits, waits);
  }
}

TEST(SlowStorage, TakesOneRequestForASmallPackedJpeg) {
  const TempFolder images;
  write_pets(images, 4);
  const TempFolder folder;
  const auto storage = std::make_shared<WatchedStorage>();
  const Dataset many = concatenate(std::vector(100, open(images.path())));
  const Dataset pack = packed(many, folder / "data.hrp", {.storage = storage});
  storage->reads = 0;
  Loader loader(DataStream(pack, ShuffledScheme{.batch_size = 10}) | RandomFixedSizeCrop(4, 4),
                {.workers = 1});
  take_epoch(loader);
  linger();
  // Until one has been read, its head and its tiles are read apart.
  const ReadProfile reads = loader.profile().reads;
  EXPECT_LE(storage->reads, 1.2 * (reads.from_page_cache + reads.from_storage));
}

TEST(SlowStorage, HasMoreThan128ReadsInFlightWhereThatHelps) {
  if (detail::open_file_limit() < 1024) GTEST_SKIP() << "the descriptors allow no more";
  const TempFolder folder;
  const auto storage = std::make_shared<WatchedStorage>();
  const Dataset pack = packed(ArrayDataset({{"features", make_picture(4, 4, 1, 4000)}}),
                              folder / "data.hrp", {.storage = storage});
  std::atomic<std::size_t> in_flight = 0;
  std::atomic<bool> has_passed = false;
  storage->before_read = [&](const auto&, std::uint64_t, std::size_t) {
    if (++in_flight > 128) has_passed = true;
    if (!has_passed) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    --in_flight;
  };
  const Loader loader(DataStream(pack, ShuffledScheme{.batch_size = 100}));
  EXPECT_TRUE(eventually([&] { return has_passed.load(); }));
}

TEST(SlowStorage, IsToldWhenItsReadIsNoLongerWanted) {
  const TempFolder folder;
  const auto storage = std::make_shared<WatchedStorage>();
  const Dataset pack = packed(ArrayDataset({{"features", make_picture(8, 8, 1, 100)}}),
                              folder / "data.hrp", {.storage = storage});
  std::atomic<int> begun = 0;
  std::atomic<int> told = 0;
  storage->before_read = [&](const auto&, std::uint64_t, std::size_t) {
    ++begun;
    if (eventually([] { return current_stop_token().stop_requested(); })) ++told;
    throw Cancelled("given up");
  };
  {
    const Loader loader(DataStream(pack, BlockShuffledScheme{10, false, 10, 2}));
    EXPECT_TRUE(eventually([&] { return begun >= 3; }));
  }
  EXPECT_EQ(told, begun);
}

/// The limit that it keeps most often, on storage that serves `parallel` reads at once.
std::size_t usual_limit_for(std::size_t parallel, std::size_t most) {
  detail::ReadLimit limit;
  std::vector<std::size_t> limits;
  for (int read = 0; read < 50'000; ++read) {
    const std::size_t in_flight = limits.emplace_back(limit.limit(most));
    limit.note_read(0.01 * std::max(1.0, 1.0 * in_flight / parallel), in_flight);
  }
  std::ranges::sort(limits);
  return limits[limits.size() / 2];
}

TEST(ReadLimit, RisesOnlyWhileTheStorageKeepsUp) {
  EXPECT_EQ(usual_limit_for(1, 4096), 128);
  EXPECT_EQ(usual_limit_for(512, 4096), 512);
  EXPECT_EQ(usual_limit_for(100'000, 300), 300);
  EXPECT_EQ(usual_limit_for(100'000, 16), 16);
}

}  // namespace
}  // namespace headrace::testing
