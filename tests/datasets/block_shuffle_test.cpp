#include <algorithm>
#include <numeric>
#include <set>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using namespace literals;

std::vector<int> rows_of_epoch(Loader& loader) {
  std::vector<int> rows;
  for (const Batch& batch : loader) {
    for (const std::string& key : batch.keys()) rows.push_back(std::stoi(key));
  }
  return rows;
}

TEST(BlockShuffle, GivesEachExampleOnceWhateverTheSizes) {
  for (const std::size_t size : {1, 7, 64, 101}) {
    std::vector<int> all(size);
    std::iota(all.begin(), all.end(), 0);
    for (const std::size_t block_size : {1, 8, 1000}) {
      for (const std::size_t mixed : {1, 3, 1000}) {
        Loader loader(DataStream(numbers(size), BlockShuffledScheme{10, false, block_size, mixed}));
        std::vector<int> rows = rows_of_epoch(loader);
        std::ranges::sort(rows);
        EXPECT_EQ(rows, all) << mixed << " blocks of " << block_size;
      }
    }
  }
}

TEST(BlockShuffle, MixesAFewRunsOfNeighboursAtATimeAndOthersEachEpoch) {
  Loader loader(DataStream(numbers(400), BlockShuffledScheme{.block_size = 10, .blocks_mixed = 4}));
  std::set<std::set<int>> windows;
  for (int epoch = 0; epoch < 3; ++epoch) {
    const std::vector<int> rows = rows_of_epoch(loader);
    for (auto first = rows.begin(); first != rows.end(); first += 40) {
      const std::set<int> window(first, first + 40);
      const auto ends_a_run = [&](int row) { return !window.contains((row + 1) % 400); };
      EXPECT_LE(std::ranges::count_if(window, ends_a_run), 4);
      const auto [least, most] = std::minmax_element(first, first + 10);
      EXPECT_GE(*most - *least, 10);
      windows.insert(window);
    }
  }
  EXPECT_EQ(windows.size(), 30);
}

TEST(BlockShuffle, RefusesEmptyOrEndlessWindows) {
  for (const std::size_t count : {std::size_t{0}, std::size_t{1} << 60}) {
    EXPECT_ERROR(UsageError, "cannot mix", (void)Scheme(BlockShuffledScheme{.block_size = count}));
    EXPECT_ERROR(UsageError, "cannot mix",
                 (void)Scheme(BlockShuffledScheme{.blocks_mixed = count}));
  }
}

class BlockShuffledPack : public ::testing::Test {
 protected:
  static constexpr int examples = 600;

  static DataStream by_blocks(const Dataset& dataset, std::size_t block_size, std::size_t mixed) {
    return DataStream(dataset, BlockShuffledScheme{20, false, block_size, mixed}) |
           RandomFixedSizeCrop(4, 4);
  }

  /// The loader runs up to an epoch ahead, so this may be a sixth too high.
  double reads_an_epoch(const DataStream& stream) {
    storage_->reads = 0;
    Loader loader(stream);
    for (int epoch = 0; epoch < 6; ++epoch) rows_of_epoch(loader);
    return storage_->reads / 6.0;
  }

  const TempFolder folder_;
  const std::shared_ptr<WatchedStorage> storage_ = std::make_shared<WatchedStorage>();
  const Dataset arrays_ = ArrayDataset({{"features", make_picture(16, 16, 1, examples)}});
  const Dataset pack_ = packed(arrays_, folder_ / "data.hrp", {.storage = storage_});
};

TEST_F(BlockShuffledPack, TakesAboutOneReadABlock) {
  for (const auto& [block_size, mixed] : {std::pair{20, 10}, {20, 2}, {20, 1}, {20, 1000}}) {
    // One block runs on from the end of the file to its start.
    const int reads = examples / block_size + 1;
    EXPECT_LE(reads_an_epoch(by_blocks(pack_, block_size, mixed)), 1.2 * reads) << mixed;
  }
}

TEST_F(BlockShuffledPack, ReadsThroughTheGapsThatASplitLeaves) {
  EXPECT_LE(reads_an_epoch(by_blocks(split(pack_).train, 20, 4)), 1.2 * (480.0 / 20 + 1));
}

TEST_F(BlockShuffledPack, GivesTheSameBytesWithAnyBudgetWorkersAndCache) {
  const auto expected = run(by_blocks(subset(arrays_, 0, 150), 16, 3), {}, 2);
  for (const LoaderOptions& options : {LoaderOptions{.workers = 1},
                                       {.workers = 4, .memory_budget = 16_KiB},
                                       {.workers = 2, .memory_budget = 2_KiB},
                                       {.workers = 3, .cache_bytes = 20_KiB}}) {
    EXPECT_EQ(run(by_blocks(subset(pack_, 0, 150), 16, 3), options, 2), expected);
  }
}

TEST_F(BlockShuffledPack, ServesWindowsOfJpegsAndJoinedPacksFromItsBlocks) {
  const TempFolder images;
  write_assorted_images(images, 16, 6);
  const Dataset folder = open(images.path());
  const Dataset first = packed(folder, folder_ / "first.hrp", {.storage = storage_});
  const Dataset second =
      packed(subset(folder, 3, 9), folder_ / "second.hrp", {.storage = storage_});
  EXPECT_EQ(run(by_blocks(concatenate({first, folder, second}), 5, 2), {}, 2),
            run(by_blocks(concatenate({folder, folder, subset(folder, 3, 9)}), 5, 2), {}, 2));
}

TEST_F(BlockShuffledPack, ResumesAnywhereAsTheUnbrokenRunGoesOn) {
  const DataStream stream = by_blocks(subset(pack_, 0, 150), 16, 3);
  const std::vector<Delivered> unbroken = run(stream, {}, 3);
  Loader loader(stream);
  for (const auto& [epoch, batch] : {std::pair{2, 5}, {2, 3}, {0, 7}, {1, 0}}) {
    loader.set_epoch(epoch, batch);
    const auto start = unbroken.begin() + std::ptrdiff_t{150} * epoch;
    EXPECT_EQ(take_epoch(loader), std::vector(start + std::ptrdiff_t{20} * batch, start + 150));
  }
}

TEST_F(BlockShuffledPack, AFailingReadFailsOnlyItsOwnExampleAndNamesIt) {
  const std::uint64_t last_byte = file_size(folder_ / "data.hrp") - 1;
  storage_->before_read = [last_byte](const auto& path, std::uint64_t offset, std::size_t size) {
    if (offset + size > last_byte) throw IoError(path.native() + ": bad sector");
  };
  Loader loader(DataStream(subset(pack_, 550, examples), BlockShuffledScheme{1, false, 10, 2}));
  std::vector<std::string> errors;
  for (const Attempt& attempt : attempt_epoch(loader)) {
    if (!attempt.error.empty()) errors.push_back(attempt.error);
  }
  EXPECT_THAT(errors, ::testing::ElementsAre(HasSubstr("data.hrp: bad sector, for example 599")));
}

}  // namespace
}  // namespace headrace::testing
