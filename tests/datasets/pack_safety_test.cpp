// A pack is written whole or not at all, and damage to it never passes for data.

#include <numeric>

#include <unistd.h>

#include "datasets/pack/encoding.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;

class DamagedPack : public ::testing::Test {
 protected:
  /// Right pixels, or an error that names the file and the example. Returns whether there was one.
  bool expect_right_or_named(const Pipeline& pipeline, const std::vector<Attempt>& right) {
    std::optional<Dataset> dataset;
    try {
      dataset = open(path_);
    } catch (const DataError& error) {
      EXPECT_THAT(error.what(), HasSubstr(path_));
      return true;
    }
    const std::vector<Attempt> attempts = attempt_all(*dataset, pipeline);
    for (std::size_t index = 0; index < right.size(); ++index) {
      if (attempts.at(index) == right[index]) continue;
      EXPECT_THAT(attempts[index].error, HasSubstr(path_.native() + ", example " +
                                                   sample_.key(index) + ": the pack is damaged"));
    }
    return attempts != right;
  }

  const TempFolder folder_;
  const Dataset sample_ = open(sample_pack());
  std::vector<std::uint8_t> bytes_ = read_file(sample_pack());
  const fs::path path_ = folder_.write("data.hrp", bytes_);
};

TEST_F(DamagedPack, AChangedBitAnywhereIsFoundAndNeverGivesWrongPixels) {
  const Pipeline window = CenterCrop(3, 3);
  const std::vector<Attempt> whole = attempt_all(open(path_));
  const std::vector<Attempt> windows = attempt_all(open(path_), window);
  std::vector<std::size_t> places(28);  // All of the header.
  std::iota(places.begin(), places.end(), 0);
  Random random(1, "damage", {});
  for (std::size_t at = 28; at < bytes_.size(); at += random.integer(1, 700)) places.push_back(at);
  int unnoticed_by_windows = 0;
  for (const std::size_t at : places) {
    SCOPED_TRACE(at);
    std::vector<std::uint8_t> damaged = bytes_;
    damaged[at] ^= 1 << random.integer(0, 7);
    folder_.write("data.hrp", damaged);
    // Only the sources that come after a marker are never read.
    if (!expect_right_or_named({}, whole)) {
      EXPECT_GT(at, bytes_.size() - 200);
    }
    unnoticed_by_windows += expect_right_or_named(window, windows) ? 0 : 1;
  }
  EXPECT_GT(unnoticed_by_windows, 10);
}

TEST_F(DamagedPack, APackThatIsCutOffDoesNotOpen) {
  Random random(1, "cuts", {});
  for (std::size_t size = 0; size < bytes_.size(); size += size < 40 ? 1 : random.integer(1, 500)) {
    folder_.write("data.hrp", std::span(bytes_).first(size));
    EXPECT_ERROR(DataError, path_, open(path_)) << size;
  }
  folder_.write("data.hrp", std::span(bytes_).first(bytes_.size() - 1));
  EXPECT_ERROR(DataError, "is cut off before the end of example " + sample_.key(sample_.size() - 1),
               open(path_));
}

TEST_F(DamagedPack, ACutAfterOpeningIsAnErrorThatIsNeverSkipped) {
  const Dataset dataset = open(path_);
  fs::resize_file(path_, bytes_.size() / 2);  // As cp begins.
  EXPECT_ERROR(IoError, path_.native() + ": it has been written to",
               run({dataset, SequentialScheme{100}, {.on_error = OnError::skip}}));
}

TEST_F(DamagedPack, TheRecordsOfAnotherPackDoNotPassForItsOwn) {
  const auto pictures = [](int seed) {
    return ArrayDataset({{"features", make_picture(9, 9, seed)}});
  };
  const Dataset dataset = packed(pictures(1), path_);
  pack(pictures(2), folder_ / "other.hrp");
  const fs::file_time_type time = last_write_time(path_);
  folder_.write("data.hrp", read_file(folder_ / "other.hrp"));  // In place, as cp does.
  last_write_time(path_, time);  // So that only the checksums can tell.
  EXPECT_ERROR(DataError, "example 0: the pack is damaged", load_all(dataset));
}

TEST_F(DamagedPack, ALaterVersionIsRefusedByName) {
  bytes_[8] = 4;
  folder_.write("data.hrp", bytes_);
  EXPECT_ERROR(DataError, "data.hrp: the pack has format version 4", open(path_));
}

TEST_F(DamagedPack, ATableLayoutOfALaterVersionIsRefusedByName) {
  pack(open(folder_.write("table.csv", "x,y\n1,a\n2,b\n")), path_);
  bytes_ = read_file(path_);
  std::ranges::search(bytes_, std::string_view(R"("version":2)")).back() = '3';
  const auto catalog = detail::load_little_endian<std::uint64_t>(&bytes_[12]);
  detail::store_little_endian(detail::checksum(std::span(bytes_).subspan(28, catalog)),
                              &bytes_[20]);
  folder_.write("data.hrp", bytes_);
  EXPECT_ERROR(DataError, "data.hrp: table layout: it has version 3", open(path_));
}

class PackFile : public ::testing::Test {
 protected:
  std::ptrdiff_t files() const {
    return std::distance(fs::directory_iterator(folder_.path()), fs::directory_iterator());
  }

  const TempFolder folder_;
  const fs::path path_ = folder_ / "data.hrp";
};

TEST_F(PackFile, AnEarlierPackStaysWholeUntilTheNewOneIsAndCanStillBeRead) {
  const ArrayDataset pictures({{"features", make_picture(9, 9, 1)}});
  const Dataset earlier = packed(pictures, path_);
  std::vector<std::size_t> progress;
  const auto look = [&](std::size_t done) {
    progress.push_back(done);
    EXPECT_EQ(open(path_).size(), 3);
  };
  pack(numbers(4), path_, {.on_progress = look});
  EXPECT_EQ(progress, (std::vector<std::size_t>{1, 2, 3, 4}));
  EXPECT_EQ(open(path_).size(), 4);
  EXPECT_EQ(load_all(earlier), load_all(pictures));
  EXPECT_EQ(files(), 1);
}

TEST_F(PackFile, AnAbandonedPackLeavesNothing) {
  pack(numbers(3), path_);
  const auto give_up = [](std::size_t /*done*/) { throw std::logic_error("enough"); };
  EXPECT_ERROR(std::logic_error, "enough", pack(numbers(4), path_, {.on_progress = give_up}));
  EXPECT_EQ(open(path_).size(), 3);
  EXPECT_EQ(files(), 1);
}

TEST_F(PackFile, LeavesAloneWhatAProcessOfTheSameNumberElsewhereIsWriting) {
  const fs::path theirs =
      folder_.write(".headrace-" + std::to_string(getpid()) + "-0.partial", "x");
  pack(numbers(3), path_);
  EXPECT_TRUE(exists(theirs));
}

TEST_F(PackFile, ReplacesOnlyAPackOrAnEmptyFile) {
  for (const std::string_view text : {"x", "some notes of mine"}) {
    folder_.write("data.hrp", text);
    EXPECT_ERROR(UsageError, "data.hrp is no pack", pack(numbers(3), path_));
    EXPECT_EQ(file_size(path_), text.size());
  }
  EXPECT_ERROR(IoError, "it is not a file", pack(numbers(3), folder_.path()));
  EXPECT_ERROR(IoError, "absent/data.hrp: cannot write",
               pack(numbers(3), folder_ / "absent/data.hrp"));
  folder_.write("data.hrp", "");
  EXPECT_EQ(packed(numbers(3), path_).size(), 3);
}

TEST_F(PackFile, IsWrittenWhereALinkPointsEvenIfNothingIsThereYet) {
  const fs::path link = folder_ / "link.hrp";
  fs::create_symlink("data.hrp", link);
  for (const std::size_t size : {3, 4}) {
    pack(numbers(size), link);
    ASSERT_TRUE(is_symlink(link));
    EXPECT_EQ(open(path_).size(), size);
  }
  fs::create_symlink("loop.hrp", folder_ / "loop.hrp");
  EXPECT_ERROR(IoError, "loop.hrp: cannot write", pack(numbers(3), folder_ / "loop.hrp"));
}

TEST_F(PackFile, KeepsThePermissionsOfTheOneItReplaces) {
  pack(numbers(3), path_);
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path_, private_file);
  pack(numbers(4), path_);
  EXPECT_EQ(fs::status(path_).permissions(), private_file);
}

}  // namespace
}  // namespace headrace::testing
