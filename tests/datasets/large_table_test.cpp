#include <fstream>

#include <fmt/format.h>

#include "datasets/text/spool.h"
#include "src/system/files/short_reads.h"
#include "tests/support/archives.h"
#include "tests/support/packs.h"
#include "tests/support/tables.h"

namespace headrace::testing {
namespace {

using namespace literals;

/// Rows of 32 bytes once parsed.
std::string numbered_csv(int rows) {
  std::string text = "a,b,color,label\n";
  for (int row = 0; row < rows; ++row) {
    text += fmt::format("{}.5,{},tint{},{}\n", row, row % 89, row % 3, row % 2 == 0 ? "no" : "yes");
  }
  return text;
}

/// With up to three pairs, and so 26 bytes on average.
std::string numbered_libsvm(int rows) {
  std::string text;
  for (int row = 0; row < rows; ++row) {
    text += row % 2 == 0 ? "-1" : "+1";
    for (int pair = 0; pair < (row + 1) % 4; ++pair) text += fmt::format(" {}:{}", pair + 1, row);
    text += '\n';
  }
  return text;
}

class LargeTable : public TableFixture {
 protected:
  static constexpr int rows = 4000;

  /// The system calls that read, on all threads, for each row.
  static double reads_per_row(const std::function<void()>& work) {
    const auto reads_so_far = [] {
      std::ifstream counts("/proc/self/io");
      std::string name;
      std::size_t count = 0;
      while (counts >> name >> count && name != "syscr:") continue;
      return count;
    };
    const std::size_t before = reads_so_far();
    work();
    EXPECT_GT(reads_so_far(), before);
    return static_cast<double>(reads_so_far() - before) / rows;
  }

  /// Without a loader, which would run on into the next epoch.
  static double reads_per_shuffled_row(const Dataset& data) {
    constexpr int share = 8;
    return share * reads_per_row([&] {
             for (int turn = 0; turn < rows / share; ++turn) data[turn * 2999 % rows];
           });
  }

  /// Its rows must be as without a cache. Work for the second epoch may begin before the first has
  /// filled the cache, so the third is counted.
  static double cached_reads_per_row(const Dataset& data, std::size_t cache_bytes_per_row) {
    const DataStream stream(data, ShuffledScheme{.batch_size = 500});
    const std::vector<Delivered> expected = run(stream, {}, 3);
    Loader loader(stream, {.cache_bytes = cache_bytes_per_row * rows});
    for (int epoch = 0; epoch < 2; ++epoch) take_epoch(loader);
    std::vector<Delivered> third;
    const double reads = reads_per_row([&] { third = take_epoch(loader); });
    EXPECT_TRUE(std::ranges::equal(third, std::span(expected).last(rows)));
    EXPECT_LE(loader.profile().cache.bytes, cache_bytes_per_row * rows);
    return reads;
  }
};

TEST_F(LargeTable, IsScannedWithOneReadForManyRows) {
  const Dataset data = table(numbered_csv(rows), {.memory_limit = 1});
  const Dataset part = split(data).valid;
  EXPECT_LT(reads_per_row([&] { fit(choose_preprocessing(data).pipeline, data); }), 0.2);
  EXPECT_LT(reads_per_row([&] { fit(Standardize(), part); }), 0.1);
  // The small budget keeps the rows that the loader reads ahead meanwhile few.
  const DataStream stream(data, SequentialScheme{.batch_size = 1});
  EXPECT_LT(reads_per_row([&] { Loader(stream, {.memory_budget = 4096}).state(); }), 0.1);
}

TEST_F(LargeTable, OfLibsvmIsScannedWithOneReadForManyRows) {
  const std::string text = numbered_libsvm(rows);
  const std::vector<Delivered> expected = load_all(table(text));
  // The second leaves room for where the rows start.
  for (const std::size_t limit : {std::size_t{1}, 50_KiB}) {
    const Dataset data = table(text, {.memory_limit = limit});
    EXPECT_LT(reads_per_row([&] { EXPECT_TRUE(load_all(data) == expected); }), 0.2);
  }
}

TEST_F(LargeTable, TakesOneReadForAllOfAShuffledRowsSources) {
  EXPECT_LT(reads_per_shuffled_row(table(numbered_csv(rows), {.memory_limit = 1})), 1.3);
  EXPECT_LT(reads_per_shuffled_row(table(numbered_libsvm(rows), {.memory_limit = 50_KiB})), 1.3);
  EXPECT_LT(reads_per_shuffled_row(table(numbered_libsvm(rows), {.memory_limit = 1})), 2.5);
}

TEST_F(LargeTable, IsCachedInLittleMoreThanItsOwnSize) {
  EXPECT_LT(cached_reads_per_row(table(numbered_csv(rows), {.memory_limit = 1}), 32 + 4), 0.01);
  EXPECT_LT(cached_reads_per_row(table(numbered_libsvm(rows), {.memory_limit = 1}), 26 + 56), 0.01);
}

TEST_F(LargeTable, FillsACacheOfHalfItsSizeWithWholeRows) {
  const Dataset data = table(numbered_csv(rows), {.memory_limit = 1});
  Loader loader(DataStream(data, ShuffledScheme{.batch_size = 500}), {.cache_bytes = 72_KiB});
  for (int epoch = 0; epoch < 3; ++epoch) take_epoch(loader);
  const CacheProfile cache = loader.profile().cache;
  // The first of three or four epochs misses.
  EXPECT_NEAR(1.0 * cache.hits / (cache.hits + cache.misses), 0.33, 0.1);
}

TEST_F(LargeTable, ARowWithoutALabelStaysBadInTheCache) {
  const Dataset data = table("x,label\n1,a\n2,\n3,b\n", {.memory_limit = 1});
  Loader loader(DataStream(data, SequentialScheme{.batch_size = 1}), {.cache_bytes = 1_MiB});
  for (int epoch = 0; epoch < 3; ++epoch) EXPECT_EQ(attempt_epoch(loader), attempt_all(data));
  EXPECT_THAT(attempt_all(data)[1].error, HasSubstr("line 3: the label is missing"));
}

TEST_F(LargeTable, InAPackTakesAsFewReadsAndAsLittleCache) {
  const Dataset data = table(numbered_libsvm(rows));
  const Dataset pack = packed(data, folder_ / "rows.hrp");
  const std::vector<Delivered> expected = load_all(data);
  EXPECT_LT(reads_per_row([&] { EXPECT_TRUE(load_all(pack) == expected); }), 0.2);
  EXPECT_LT(cached_reads_per_row(pack, 18 + 56), 0.01);
}

TEST_F(LargeTable, InANumpyFileTakesAsFewReadsAndAsLittleCache) {
  std::string elements;
  for (int byte = 0; byte < 24 * rows; ++byte) elements += static_cast<char>(byte % 101);
  const std::string file = npy_bytes("<f4", fmt::format("({}, 2, 3)", rows), elements);
  const Dataset data = open(folder_.write("x.npy", file));
  std::vector<Delivered> loaded;
  EXPECT_LT(reads_per_row([&] { loaded = load_all(data); }), 0.2);
  for (int row = 0; row < rows; ++row) {
    const auto expected = std::as_bytes(std::span(elements)).subspan(std::size_t{24} * row, 24);
    ASSERT_TRUE(std::ranges::equal(loaded[row].sources[0].bytes(), expected)) << row;
  }
  EXPECT_LT(cached_reads_per_row(data, 24 + 2), 0.01);
}

TEST_F(LargeTable, WhatWasReadAheadOfAnOverwrittenFileIsNeverGiven) {
  const auto path = folder_.write("x.npy", npy_bytes("<f8", "(99, 3)", std::string(99 * 24UL, 0)));
  const Dataset data = open(path);
  for (int row = 0; row < 90; ++row) data[row];
  last_write_time(path, last_write_time(path) + std::chrono::seconds(1));
  for (int row = 90; row < 99; ++row) EXPECT_ERROR(IoError, "has been written to", data[row]);
}

/// Appends mebibytes that each hold their number, and says whether they stayed in memory.
bool stays_in_memory(std::size_t mebibytes, std::function<std::size_t()> measure_memory) {
  detail::Spool spool({.size = mebibytes * 1_MiB, .measure_memory = std::move(measure_memory)});
  for (std::size_t piece = 0; piece < mebibytes; ++piece) {
    const std::string bytes(1_MiB, static_cast<char>(piece));
    spool.append(std::as_bytes(std::span(bytes)));
  }
  for (std::size_t piece = 1; piece < mebibytes; ++piece) {
    std::array<std::byte, 2> border{};
    spool.read(piece * 1_MiB - 1, border);
    EXPECT_EQ(border, (std::array{std::byte(piece - 1), std::byte(piece)}));
  }
  return spool.memory() != nullptr;
}

TEST(Spool, TakesUpToAQuarterOfTheMemoryThatIsAvailable) {
  EXPECT_TRUE(stays_in_memory(20, [] { return 80_MiB; }));
  EXPECT_FALSE(stays_in_memory(20, [] { return 79_MiB; }));
  EXPECT_TRUE(stays_in_memory(2, [] { return 0; }));
}

TEST(Spool, MovesToAFileIfOthersTakeThatMemoryMeanwhile) {
  int looks = 0;
  EXPECT_FALSE(stays_in_memory(20, [&] { return ++looks == 1 ? 1_GiB : 500_MiB; }));
  EXPECT_EQ(looks, 2);
}

/// Its bytes follow from their offsets. Some tries are refused, as if those bytes were on a disk.
class PatternedFile final : public ByteSource {
 public:
  explicit PatternedFile(int pattern) : pattern_(pattern) {}

  std::uint64_t size() const override { return 100'000; }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    EXPECT_LE(offset + buffer.size(), size());
    for (std::byte& byte : buffer) byte = std::byte(offset++ % 251 + pattern_);
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    std::ranges::fill(buffer, std::byte{0});
    if (offset < 50'000 && offset + buffer.size() > 49'000) return false;
    read(offset, buffer);
    return true;
  }

 private:
  int pattern_;
};

TEST(ShortReads, GiveTheFilesOwnBytesInAnyOrderAndAmongManyFiles) {
  std::vector<std::shared_ptr<const ByteSource>> plain;
  std::vector<std::shared_ptr<const ByteSource>> joined;
  for (int pattern = 0; pattern < 10; ++pattern) {
    plain.push_back(std::make_shared<PatternedFile>(pattern));
    joined.push_back(detail::joining_short_reads(plain.back(), 40));
  }
  Random random(1, "reads", {});
  std::size_t file = 0;
  std::uint64_t offset = 0;
  for (int turn = 0; turn < 3000; ++turn) {
    if (random.integer(0, 9) == 0) file = random.integer(0, 9);
    const std::size_t size = random.integer(1, turn % 50 == 0 ? 6000 : 60);
    offset += random.integer(0, turn % 20 == 0 ? 100'000 : 100);
    offset = std::min<std::uint64_t>(offset % 101'000, 100'000 - size);
    std::vector<std::byte> expected(size);
    std::vector<std::byte> bytes(size);
    const bool is_at_hand = plain[file]->try_read(offset, expected);
    ASSERT_EQ(joined[file]->try_read(offset, bytes), is_at_hand) << turn;
    ASSERT_TRUE(!is_at_hand || bytes == expected) << turn;
  }
}

}  // namespace
}  // namespace headrace::testing
