#include <fmt/format.h>

#include "src/base/core/access.h"
#include "src/stream/reader.h"
#include "tests/support/archives.h"
#include "tests/support/errors.h"
#include "tests/support/memory_storage.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;

class ShardIndexing : public ::testing::Test {
 protected:
  /// Each sample has a picture of 4 KB, an array, a label, and a word in the field "kind".
  static ArchivedFiles samples(int first, int count) {
    ArchivedFiles files;
    for (int i = first; i < first + count; ++i) {
      const std::string key = fmt::format("{:04}", i);
      files.emplace_back(key + ".cls", std::to_string(i % 3));
      files.emplace_back(key + ".depth.npy", npy_bytes("|u1", "(200,)", std::string(200, key[3])));
      files.emplace_back(key + ".kind",
                         i % 2 == 0 ? "an even_numbered_example_with_a_long_name" : "odd");
      files.emplace_back(key + ".pgm", "P5 64 64 255\n" + std::string(4096, key[3]));
    }
    return files;
  }

  static std::string contents_of(const std::filesystem::path& path) {
    const std::vector<std::uint8_t> bytes = read_file(path);
    return {bytes.begin(), bytes.end()};
  }

  static bool passed_over_index(const Dataset& dataset) {
    return std::ranges::any_of(account(dataset).passed_over, [](const PassedOver& passed) {
      return passed.what.find(".hrindex") != std::string::npos;
    });
  }

  /// What `files` give as a shard without an index.
  static std::vector<Delivered> examples_in(const ArchivedFiles& files) {
    const TempFolder folder;
    return load_all(open(folder.write("plain.tar", tar_bytes(files))));
  }

  void write_shards(int count, int samples_each) {
    for (int shard = 0; shard < count; ++shard) {
      folder_.write(fmt::format("{:03}.tar", shard),
                    tar_bytes(samples(shard * samples_each, samples_each)));
    }
  }

  std::size_t count_requests(const std::string& kind) {
    return std::ranges::count_if(storage_->take_requests(),
                                 [&](const std::string& one) { return one.starts_with(kind); });
  }

  TempFolder folder_;
  std::shared_ptr<MemoryStorage> storage_ = std::make_shared<MemoryStorage>();
  OpenOptions options_{.storage = storage_};
};

TEST_F(ShardIndexing, ReadsARemoteShardInLargePieces) {
  write_shards(3, 100);
  const Dataset data = open(storage_->upload(folder_.path(), "mem://b"), options_);
  // A description and a listing, and for each shard an opening and a read.
  EXPECT_EQ(count_requests(""), 2 + 3 * 2);
  EXPECT_EQ(load_all(data), load_all(open(folder_.path())));
}

TEST_F(ShardIndexing, GoesOverToLargePiecesOnASlowMount) {
  write_shards(1, 200);
  const auto slow = std::make_shared<WatchedStorage>();
  slow->before_read = [](const auto&... /*read*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  EXPECT_EQ(open(folder_.path(), {.storage = slow}).size(), 200);
  EXPECT_LE(slow->reads, 5);
}

TEST_F(ShardIndexing, WorksOnSeveralShardsAtOnceAndTheFirstErrorInOrderWins) {
  write_shards(6, 2);
  storage_->upload(folder_.path(), "mem://b");
  storage_->put("mem://b/001.tar", "no archive");
  storage_->put("mem://b/004.tar", "no archive");
  std::atomic<bool> has_read_later = false;
  storage_->before_request = [&](std::string_view kind, const std::string& path) {
    if (kind != "read") return;
    if (path.ends_with("004.tar")) has_read_later = true;
    if (!path.ends_with("001.tar")) return;
    EXPECT_TRUE(eventually([&] { return has_read_later.load(); }));
  };
  EXPECT_ERROR(DataError, "001.tar: it is no tar archive", open("mem://b", options_));
}

TEST_F(ShardIndexing, GivesExtentsHoweverManyShardsThereAre) {
  write_shards(300, 8);
  const Dataset local = open(folder_.path());
  const Dataset remote = open(storage_->upload(folder_.path(), "mem://b"), options_);
  for (const Dataset& data : {local, remote}) {
    EXPECT_TRUE(detail::Access::impl(data)->extent(data.size() - 1).has_value());
  }
  storage_->take_requests();
  EXPECT_EQ(load_all(subset(remote, 2390, 2400)), load_all(subset(local, 2390, 2400)));
  EXPECT_EQ(count_requests("open"), 0);
}

TEST_F(ShardIndexing, SparesReadingShardsThatWereUploadedWithTheirIndexes) {
  write_shards(3, 100);
  const Dataset plain = open(folder_.path());
  EXPECT_EQ(index_shards(folder_.path()).size(), 3);
  storage_->upload(folder_.path(), "mem://b");
  for (const char* path : {"mem://b", "mem://b/{000..002}.tar"}) {
    const std::uint64_t before = storage_->bytes_read();
    storage_->take_requests();
    const Dataset data = open(path, options_);
    // The index, and the shard's ending.
    EXPECT_EQ(count_requests("read"), 3 * 2);
    EXPECT_LT(storage_->bytes_read() - before, 3 * file_size(folder_ / "000.tar") / 10);
    EXPECT_FALSE(passed_over_index(data));
    EXPECT_EQ(data.schema(), plain.schema());
    EXPECT_EQ(load_all(data), load_all(plain));
    EXPECT_TRUE(detail::Access::impl(data)->extent(0).has_value());
  }
}

TEST_F(ShardIndexing, SavesTheLabelsOfAnotherTargetOnlyIfAsked) {
  write_shards(1, 10);
  const OpenOptions by_kind{.table = {.target = "kind", .task = TableTask::classes}};
  const std::vector<Delivered> expected = load_all(open(folder_.path(), by_kind));
  for (const std::string target : {"", "kind"}) {
    index_shards(folder_.path(), {.target = target});
    const Dataset data = open(folder_.path(), by_kind);
    EXPECT_EQ(passed_over_index(data), target.empty());
    EXPECT_EQ(load_all(data), expected);
  }
}

TEST_F(ShardIndexing, WritesTheIndexesOfRemoteShardsToAFolderLaidOutAsTheyAre) {
  storage_->put("http://b/train/0.tar", tar_bytes(samples(0, 2)));
  storage_->put("http://b/val/0.tar", tar_bytes(samples(2, 2)));
  for (const char* path : {"http://b", "http://b/{train,val}/0.tar?token=hush"}) {
    EXPECT_THAT(index_shards(path, {.folder = folder_.path(), .storage = storage_}),
                ElementsAre(folder_ / "train/0.tar.hrindex", folder_ / "val/0.tar.hrindex"));
  }
  EXPECT_ERROR(UsageError, "an index cannot be written to a URL",
               index_shards("http://b", {.storage = storage_}));
  EXPECT_ERROR(DataError, "there are no tar files in it", index_shards(folder_.path()));
}

TEST_F(ShardIndexing, PassesOverAnIndexThatIsDamagedAnywhere) {
  const std::vector<Delivered> expected = examples_in(samples(0, 1));
  write_shards(1, 1);
  const std::string whole = contents_of(index_shards(folder_ / "000.tar").at(0));
  storage_->upload(folder_.path(), "mem://b");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, at)}) {
      storage_->put("mem://b/000.tar.hrindex", damaged);
      ASSERT_TRUE(passed_over_index(open("mem://b/000.tar", options_))) << at;
    }
  }
  EXPECT_EQ(load_all(open("mem://b/000.tar", options_)), expected);
}

TEST_F(ShardIndexing, PassesOverTheIndexOfAShardThatGrewWithinItsPadding) {
  const auto padded = [](std::string archive) {
    return archive.append(100_KiB - archive.size(), '\0');
  };
  index_shards(folder_.write("0.tar", padded(tar_bytes(samples(0, 5)))));
  const Dataset data = open(folder_.write("0.tar", padded(tar_bytes(samples(0, 6)))));
  EXPECT_TRUE(passed_over_index(data));
  EXPECT_EQ(load_all(data), examples_in(samples(0, 6)));
}

TEST_F(ShardIndexing, RefusesAnExampleThatChangedThoughItsShardKeptItsSizeAndEnding) {
  const ArchivedFiles first = samples(0, 10);
  std::vector<ArchivedFiles> changes(4, first);
  changes[0][4].second = "2";
  changes[1][5].second = npy_bytes("|i1", "(200,)", std::string(200, '1'));
  changes[2][7].second.pop_back();
  std::swap(changes[3][3], changes[3][7]);
  index_shards(folder_.write("0.tar", tar_bytes(first)));
  for (const ArchivedFiles& changed : changes) {
    const Dataset data = open(folder_.write("0.tar", tar_bytes(changed)));
    EXPECT_ERROR(IoError, "0.tar.hrindex was written; write that again",
                 run({data, SequentialScheme{}, {.on_error = OnError::skip}}));
  }
}

TEST_F(ShardIndexing, ServesAndChecksAnArchiveOfClassFolders) {
  const std::string large = "P5 200 200 255\n" + std::string(40'000, 'x');
  ArchivedFiles files = {{"cat/1", large}, {"cat/2.pgm", large}, {"dog/3.pgm", large}};
  index_shards(folder_.write("0.tar", tar_bytes(files)));
  EXPECT_FALSE(passed_over_index(open(folder_.path())));
  EXPECT_EQ(load_all(open(folder_.path())), examples_in(files));
  files[1].first = "dog/2.pgm";
  EXPECT_ERROR(IoError, "it has changed since",
               load_all(open(folder_.write("0.tar", tar_bytes(files)))));
}

TEST_F(ShardIndexing, ReadsAndStillWritesTheSampleOfVersion1) {
  const std::filesystem::path shard = sample_pack().parent_path() / "shard-version-1.tar";
  const Dataset data = open(shard);
  EXPECT_FALSE(passed_over_index(data));
  EXPECT_EQ(data.size(), 3);
  EXPECT_EQ(load_all(data), load_all(open(folder_.write("copy.tar", read_file(shard)))));
  EXPECT_EQ(read_file(index_shards(folder_ / "copy.tar").at(0)),
            read_file(shard.native() + ".hrindex"));
}

}  // namespace
}  // namespace headrace::testing
