#include <algorithm>

#include <fmt/format.h>

#include "src/plan/cache/slabs.h"
#include "src/system/machine/available_memory.h"
#include "tests/support/errors.h"
#include "tests/support/fuel_file.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using namespace literals;

class Caching : public ::testing::Test {
 protected:
  Dataset images() const { return open(folder_.path(), {.storage = storage_}); }

  static DataStream shuffled(const Dataset& dataset, const std::string& pipeline) {
    return DataStream(dataset, ShuffledScheme{.batch_size = 4}) | parse_pipeline(pipeline);
  }

  /// Returns the cached loader's profile after four epochs.
  Profile expect_same_bytes(const DataStream& stream, std::size_t cache_bytes) {
    Loader plain(stream);
    std::vector<std::vector<Delivered>> epochs(4);
    for (auto& epoch : epochs) epoch = take_epoch(plain);
    Loader cached(stream, {.cache_bytes = cache_bytes});
    for (const auto& epoch : epochs) EXPECT_EQ(take_epoch(cached), epoch);
    Profile profile = cached.profile();
    EXPECT_EQ(profile.cache.capacity, cache_bytes);
    EXPECT_LE(profile.cache.bytes, cache_bytes);
    return profile;
  }

  /// Work for the second epoch may begin before the first has filled the cache.
  std::size_t reads_after_two_epochs(const DataStream& stream, std::size_t cache_bytes) {
    Loader loader(stream, {.cache_bytes = cache_bytes});
    for (int epoch = 0; epoch < 2; ++epoch) take_epoch(loader);
    storage_->reads = 0;
    for (int epoch = 0; epoch < 2; ++epoch) take_epoch(loader);
    return storage_->reads;
  }

  void write_copies(int count, const std::vector<std::uint8_t>& file) const {
    for (int number = 0; number < count; ++number) {
      folder_.write(fmt::format("{}.jpg", number), file);
    }
  }

  const TempFolder folder_;
  const TempFolder other_;
  const std::shared_ptr<WatchedStorage> storage_ = std::make_shared<WatchedStorage>();
};

TEST_F(Caching, KeepsTheDeterministicPrefixsResultWhereAllOfThatFits) {
  write_assorted_images(folder_, 24, 3);
  const DataStream stream =
      shuffled(images(), "resize(12,12) | random_flip | scale_and_shift(1/255,0)");
  EXPECT_THAT(expect_same_bytes(stream, 24_KiB).plan,
              HasSubstr("fused(resize), then cache, then fused(random_flip | scale_and_shift)"));
  EXPECT_EQ(reads_after_two_epochs(stream, 24_KiB), 0);
}

TEST_F(Caching, KeepsIndexedJpegsWhereThePrefixsResultsDoNotFit) {
  write_assorted_images(folder_, 24, 4);
  const DataStream stream =
      shuffled(images(), "minimum_image_dimensions(160,160) | random_fixed_size_crop(32,32)");
  EXPECT_THAT(expect_same_bytes(stream, 600_KiB).plan, HasSubstr("features: cache, then fused("));
  EXPECT_EQ(reads_after_two_epochs(stream, 600_KiB), 0);
}

TEST_F(Caching, ChangesNoByteAtAnySizeFromAFolderOrAPack) {
  write_assorted_images(folder_, 12, 5);
  for (const Dataset& dataset : {images(), packed(images(), other_ / "data.hrp")}) {
    for (const char* pipeline : {"random_fixed_size_crop(9,9)", "cast(int16) | center_crop(5,5)"}) {
      for (const std::size_t bytes : {std::size_t{1}, std::size_t{100}, 20_KiB, 8_MiB}) {
        SCOPED_TRACE(fmt::format("{} with {} bytes", pipeline, bytes));
        expect_same_bytes(shuffled(dataset, pipeline), bytes);
      }
    }
  }
}

TEST_F(Caching, KeepsAllOfAnImageOfWhichOnlyAWindowWasWanted) {
  const std::vector<Tensor> pictures(9, make_picture(90, 140, 1));
  const Dataset fuel =
      open(write_fuel_pets(other_ / "pets.hdf5", pictures, 8), {.storage = storage_});
  for (const Dataset& dataset : {fuel, packed(fuel, other_ / "data.hrp", {.storage = storage_})}) {
    // Room for the images, but not for the enlarged ones.
    const DataStream stream = shuffled(dataset, "resize(200) | random_fixed_size_crop(8,8)");
    expect_same_bytes(stream, 700_KiB);
    EXPECT_EQ(reads_after_two_epochs(stream, 700_KiB), 0);
  }
}

TEST_F(Caching, NeverKeepsWhatARandomOrAUsersStepGave) {
  write_pets(folder_, 8);
  const auto stamp = [](Tensor image, MappingContext& context) {
    image.values<std::uint8_t>()[0] = context.random();
    return image;
  };
  expect_same_bytes(shuffled(images(), "random_flip | resize(8,8)"), 1_MiB);
  expect_same_bytes(shuffled(images(), "resize(8,8)") | Mapping(stamp) | Resize(9, 9), 1_MiB);
}

TEST_F(Caching, HitsAboutAsOftenAsItsShareOfTheData) {
  write_copies(100, encode_jpeg(make_picture(16, 16, 1)));
  const DataStream stream = shuffled(images(), "resize(32,32) | random_flip");
  Loader loader(stream, {.cache_bytes = 40_KiB});
  for (int epoch = 0; epoch < 10; ++epoch) take_epoch(loader);
  const CacheProfile cache = loader.profile().cache;
  // An indexed JPEG of this size takes about 640 bytes, and the first of 10 or 11 epochs misses.
  const double share = 40_KiB / (100 * 640.0);
  EXPECT_NEAR(1.0 * cache.hits / (cache.hits + cache.misses), 0.9 * share, 0.1);
  EXPECT_GT(cache.bytes, 36_KiB);
  EXPECT_LE(cache.bytes, 40_KiB);
}

TEST_F(Caching, TakesNothingForArraysThatAreInMemoryAlready) {
  const CacheProfile cache = expect_same_bytes(shuffled(numbers(20), "cast(float32)"), 1_MiB).cache;
  EXPECT_EQ(cache.bytes + cache.hits + cache.misses, 0);
}

TEST_F(Caching, DoesNotKeepABadFile) {
  write_pets(folder_, 4);
  const Dataset pets = images();
  const auto good = read_file(folder_ / pets.key(1));
  for (const std::size_t cache_bytes : {20_KiB, 1_MiB}) {
    folder_.write(pets.key(1), std::span(good).first(good.size() / 2));
    Loader loader(DataStream(pets, SequentialScheme{.batch_size = 1}),
                  {.cache_bytes = cache_bytes});
    for (int epoch = 0; epoch < 3; ++epoch) {
      EXPECT_THAT(attempt_epoch(loader)[1].error, HasSubstr(pets.key(1) + ": the JPEG is cut off"));
    }
    rename(other_.write("whole.jpg", good), folder_ / pets.key(1));
    attempt_epoch(loader);  // It may have been read already.
    EXPECT_EQ(attempt_epoch(loader), attempt_all(pets));
  }
}

TEST_F(Caching, NeverMakesAllOfAHugeEnlargementForTheSakeOfAWindow) {
  folder_.write("large.jpg", encode_jpeg(make_picture(8, 1000, 1)));
  folder_.write("beyond_the_limit.jpg", encode_jpeg(make_picture(1, 5000, 2)));
  const DataStream stream =
      shuffled(images(), "minimum_image_dimensions(256,256) | random_fixed_size_crop(32,32)");
  Loader loader(stream, {.memory_budget = 4_MiB, .cache_bytes = 1_MiB});
  EXPECT_EQ(take_epoch(loader), run(stream));
  EXPECT_LE(loader.profile().peak_bytes, 4_MiB);
}

TEST_F(Caching, ChangesNoByteOfJpegsWithDamageInside) {
  Random random(1, "damage", {});
  for (int number = 0; number < 150; ++number) {
    auto file = encode_jpeg(make_picture(40, 40, number), random_jpeg_options(random));
    file[random.integer(file.size() / 2, file.size() - 3)] = random();
    folder_.write(fmt::format("{}.jpg", number), file);
  }
  const DataStream stream =
      DataStream(images(), SequentialScheme{.batch_size = 1}) | RandomFixedSizeCrop(9, 9);
  Loader plain(stream);
  Loader indexed(stream, {.cache_bytes = 400_KiB});
  Loader decoded(stream, {.cache_bytes = 4_MiB});
  for (int epoch = 0; epoch < 2; ++epoch) {
    const std::vector<Attempt> expected = attempt_epoch(plain);
    for (Loader* cached : {&indexed, &decoded}) {
      const std::vector<Attempt> attempts = attempt_epoch(*cached);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        EXPECT_EQ(attempts[i].error, expected[i].error);
        EXPECT_EQ(attempts[i].sources, expected[i].sources) << i;
      }
    }
  }
}

TEST(CacheSlabs, HandOutNearlyAllOfTheCapAndNoMore) {
  detail::Slabs slabs(5_MiB);
  Random random(1, "pieces", {});
  std::size_t handed_out = 0;
  while (!slabs.is_full()) {
    const std::size_t bytes = random.integer(1, 30000);
    if (std::byte* piece = slabs.allocate(bytes)) {
      std::fill_n(piece, bytes + detail::Slabs::padding, std::byte{1});
      handed_out += bytes;
    }
  }
  EXPECT_LE(slabs.bytes(), 5_MiB);
  EXPECT_GT(handed_out, 0.97 * 5_MiB);
}

TEST(CacheSlabs, AreNotClosedByAGiantEvenIfItComesFirst) {
  detail::Slabs slabs(1_MiB);
  for (int turn = 0; turn < 50; ++turn) {
    EXPECT_EQ(slabs.allocate(2_MiB), nullptr);
    EXPECT_FALSE(slabs.is_full());
    EXPECT_NE(slabs.allocate(100), nullptr);
  }
}

class AvailableMemory : public ::testing::Test {
 protected:
  AvailableMemory() {
    root_.write("proc/meminfo", "MemTotal: 4000 kB\nMemFree: 10 kB\nMemAvailable: 1000 kB\n");
  }

  std::size_t bytes() const { return detail::available_memory_under(root_.path()); }

  const TempFolder root_;
};

TEST_F(AvailableMemory, IsTheKernelsEstimateOutsideACgroupAndNothingWithoutOne) {
  EXPECT_EQ(bytes(), 1000_KiB);
  EXPECT_EQ(detail::available_memory_under(root_ / "absent"), 0);
  EXPECT_GT(available_memory(), 0);
}

TEST_F(AvailableMemory, IsWhatTheTightestCgroupLeavesWithFilePagesCountedAsFree) {
  root_.write("proc/self/cgroup", "0::/jobs/a\n");
  root_.write("sys/fs/cgroup/jobs/a/memory.max", "max\n");
  root_.write("sys/fs/cgroup/jobs/a/memory.current", "1000\n");
  EXPECT_EQ(bytes(), 1000_KiB);
  root_.write("sys/fs/cgroup/jobs/memory.max", "9000\n");
  root_.write("sys/fs/cgroup/jobs/memory.current", "8000\n");
  root_.write("sys/fs/cgroup/jobs/memory.stat", "file 7000\ninactive_file 2000\nactive_file 500\n");
  EXPECT_EQ(bytes(), 3500);
  root_.write("sys/fs/cgroup/jobs/a/memory.high", "1200\n");
  EXPECT_EQ(bytes(), 200);
  root_.write("sys/fs/cgroup/jobs/a/memory.high", "900\n");
  EXPECT_EQ(bytes(), 0);
}

TEST_F(AvailableMemory, FollowsAVersionOneCgroupThatAContainerSeesAsTheRoot) {
  root_.write("proc/self/cgroup", "4:memory:/docker/abc\n");
  root_.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root_.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "8000\n");
  root_.write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 3000\n");
  EXPECT_EQ(bytes(), 1000_KiB);
  root_.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
  EXPECT_EQ(bytes(), 4000);
}

}  // namespace
}  // namespace headrace::testing
