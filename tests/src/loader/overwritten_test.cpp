#include <chrono>
#include <filesystem>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/archives.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view was_written_to = "it has been written to since the data was opened";

/// Files whose examples are rows of one letter, too long to be held in memory.
class OverwrittenData : public ::testing::Test {
 protected:
  static constexpr std::size_t rows = 64;
  static constexpr std::size_t row_bytes = 4096;

  static std::string array_of(char letter) {
    return npy_bytes("|u1", fmt::format("({}, {})", rows, row_bytes),
                     std::string(rows * row_bytes, letter));
  }

  static std::string shard_of(char letter, std::size_t count = rows) {
    const std::string row =
        npy_bytes("|u1", fmt::format("({},)", row_bytes), std::string(row_bytes, letter));
    ArchivedFiles files;
    for (std::size_t i = 0; i < count; ++i) files.emplace_back(fmt::format("{}.npy", i), row);
    return tar_bytes(files);
  }

  std::string pack_of(char letter) const {
    pack(open(folder_.write("unpacked.npy", array_of(letter))), folder_ / "made.hrp");
    const std::vector<std::uint8_t> bytes = read_file(folder_ / "made.hrp");
    return {bytes.begin(), bytes.end()};
  }

  /// An hour ago, since a file's time may be as coarse as the kernel's tick.
  fs::path write_earlier(const std::string& name, const std::string& bytes) const {
    const fs::path path = folder_.write(name, bytes);
    last_write_time(path, last_write_time(path) - std::chrono::hours(1));
    return path;
  }

  /// The rest of an epoch, whose examples must all be the old ones.
  static void expect_old_examples(Loader::Iterator& batch) {
    for (; batch != Loader::end(); ++batch) {
      for (const Delivered& example : examples_of(*batch)) {
        ASSERT_EQ(example.sources[0].values<std::uint8_t>().back(), 'a');
      }
    }
  }

  const TempFolder folder_;
  const LoaderOptions short_of_memory_{.memory_budget = 32_KiB};
};

TEST_F(OverwrittenData, IsNeverDeliveredNorSkippedWhateverItsFormatAndOrder) {
  const std::vector<std::tuple<std::string, std::string, std::string>> changes = {
      {"x.npy", array_of('a'), array_of('b')},
      {"x.npy", array_of('a'), ""},
      {"x.tar", shard_of('a'), shard_of('b')},
      {"x.hrp", pack_of('a'), pack_of('b')}};
  for (const auto& [name, before, after] : changes) {
    for (const Scheme& scheme :
         {Scheme(ShuffledScheme{2}), Scheme(BlockShuffledScheme{2, false, 2, 1})}) {
      for (const OpenOptions& options :
           {OpenOptions(), OpenOptions{.storage = std::make_shared<WatchedStorage>()}}) {
        const Dataset data = open(write_earlier(name, before), options);
        Loader loader({data, scheme, {.on_error = OnError::skip}}, short_of_memory_);
        Loader::Iterator batch = loader.begin();
        folder_.write(name, after);
        EXPECT_ERROR(IoError, fmt::format("{}: {}", name, was_written_to),
                     expect_old_examples(batch));
      }
    }
  }
}

TEST_F(OverwrittenData, DoesNotComeFromTheCacheInLaterEpochs) {
  const Dataset data = open(write_earlier("x.npy", array_of('a')));
  folder_.write("x.npy", array_of('b'));
  Loader loader({data, SequentialScheme{rows}}, {.cache_bytes = 16_MiB});
  for (int epoch = 0; epoch < 4; ++epoch) EXPECT_ERROR(IoError, was_written_to, loader.begin());
  EXPECT_ERROR(IoError, was_written_to, data[0]);
  EXPECT_EQ(open(folder_ / "x.npy")[0].at("features").values<std::uint8_t>()[0], 'b');
}

TEST_F(OverwrittenData, IsNoticedAmongShardsTooManyToStayOpen) {
  for (int i = 0; i < 260; ++i) write_earlier(fmt::format("s{:03}.tar", i), shard_of('a', 1));
  const Dataset data = open(folder_ / "s{000..259}.tar");
  folder_.write("s200.tar", shard_of('b', 1));
  Loader loader({data, SequentialScheme{4}, {.on_error = OnError::skip}});
  Loader::Iterator batch = loader.begin();
  EXPECT_ERROR(IoError, "s200.tar: it has been written to", expect_old_examples(batch));
}

TEST_F(OverwrittenData, IsNoticedInAnImageThatAListLabelsButAFutureDateIsNoWrite) {
  const fs::path ahead = folder_.write("0.jpg", encode_jpeg(make_picture(8, 8, 0)));
  last_write_time(ahead, last_write_time(ahead) + std::chrono::hours(1));
  folder_.write("1.jpg", encode_jpeg(make_picture(8, 8, 1)));
  const Dataset data = open(folder_.write("labels.csv", "file,label\n0.jpg,cat\n1.jpg,dog\n"));
  const Dataset cached = open(folder_ / "labels.csv", {.disk_cache = {1 << 20, folder_ / "cache"}});
  EXPECT_EQ(load_all(data).size(), 2);
  // A file's time may lag by the kernel's tick.
  const fs::file_time_type opened = fs::file_time_type::clock::now();
  ASSERT_TRUE(eventually([&] {
    return last_write_time(folder_.write("1.jpg", encode_jpeg(make_picture(8, 8, 2)))) > opened;
  }));
  EXPECT_ERROR(IoError, "1.jpg: it has been written to", load_all(cached));
  EXPECT_ERROR(IoError, "1.jpg: it has been written to",
               run({data, SequentialScheme{}, {.on_error = OnError::skip}}));
}

TEST_F(OverwrittenData, IsNotAFileThatWasLinkedOrReplacedByRenaming) {
  const fs::path path = write_earlier("x.npy", array_of('a'));
  Loader loader({open(path), SequentialScheme{2}}, short_of_memory_);
  Loader::Iterator batch = loader.begin();
  create_hard_link(path, folder_ / "link");
  fs::rename(folder_.write("new", array_of('b')), path);
  expect_old_examples(batch);
}

}  // namespace
}  // namespace headrace::testing
