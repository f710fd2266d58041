#include <fstream>

#include "src/base/core/current.h"
#include "src/system/files/file_watch.h"
#include "tests/src/system/disk_cache/object_store.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

TEST_F(DiskCache, AnyReadGivesTheFilesBytesInOneRequestAtMost) {
  for (const std::size_t size : {1UL, 4087UL, 4088UL, 4089UL, 261'632UL, 261'633UL, 3 * MiB}) {
    const std::string bytes = random_text(size, size);
    store->put(pack, bytes, std::to_string(size));
    const auto file = new_cache()->open(pack);
    for (int turn = 0; turn < 60; ++turn) {
      const std::size_t offset = random() % size;
      const std::size_t count = std::min(size - offset, 1 + random() % (MiB >> random() % 16));
      store->take_requests();
      ASSERT_TRUE(text_at(*file, offset, count) == bytes.substr(offset, count));
      EXPECT_LE(store->take_requests(), 1);
      ASSERT_TRUE(text_at(*file, offset, count) == bytes.substr(offset, count));
      EXPECT_EQ(store->take_requests(), 0);
    }
  }
}

TEST_F(DiskCache, EightMegabytesAroundAKeptBlockAreOneRequest) {
  const std::string& bytes = put_pack(9 * MiB);
  const auto file = new_cache()->open(pack);
  text_at(*file, 4 * MiB, 100);
  store->take_requests();
  EXPECT_TRUE(text_at(*file, 1000, 8 * MiB) == bytes.substr(1000, 8 * MiB));
  EXPECT_EQ(store->take_requests(), 1);
}

TEST_F(DiskCache, ReadingPastTheEndIsAnError) {
  put_pack(100);
  const auto file = new_cache()->open(pack);
  EXPECT_ERROR(IoError, "it ends before byte 101", text_at(*file, 50, 51));
  EXPECT_ERROR(IoError, "it ends before byte", text_at(*file, UINT64_MAX - 1, 4));
}

TEST_F(DiskCache, TryingNeverAsksTheStorageAndServesWhatIsKept) {
  const std::string& bytes = put_pack(MiB);
  const auto cache = new_cache();
  EXPECT_EQ(cache->try_open(pack), nullptr);
  const auto file = cache->open(pack);
  store->take_requests();
  std::string got(2000, '?');
  const auto buffer = std::as_writable_bytes(std::span(got));
  EXPECT_FALSE(file->try_read(5000, buffer));
  EXPECT_EQ(store->take_requests(), 0);

  text_at(*file, 0, 100);
  store->take_requests();
  const auto again = cache->try_open(pack);
  ASSERT_NE(again, nullptr);
  EXPECT_EQ(again->version(), "1");
  for (const ByteSource* source : {file.get(), again.get()}) {
    got.assign(got.size(), '?');
    // Some file systems must first see that reads are quick.
    EXPECT_TRUE(eventually([&] { return text_at(*source, 0, 1), source->try_read(5000, buffer); }));
    EXPECT_EQ(got, bytes.substr(5000, 2000));
    EXPECT_FALSE(source->try_read(MiB / 2, buffer));
  }
  EXPECT_EQ(store->take_requests(), 0);
}

TEST_F(DiskCache, ListedPhotographsTakeARequestEachAndThenNoneEvenInTheNextRun) {
  std::vector<std::string> paths = put_photographs("s3://bucket/cats", 20, 30 * KiB);
  paths.push_back("s3://bucket/cats/large.jpg");
  store->put(paths.back(), random_text(MiB, 0));
  for (const std::size_t first_epoch : {paths.size(), 0UL}) {
    const auto cache = new_cache();
    cache->list("s3://bucket/cats");
    EXPECT_EQ(run_epoch(*cache, paths), first_epoch);
    EXPECT_EQ(run_epoch(*cache, paths), 0);
  }
}

TEST_F(DiskCache, PhotographsThatWereNotListedAreAskedAboutOnceInEachRun) {
  const auto paths = put_photographs("s3://bucket/cats", 20, 30 * KiB);
  EXPECT_EQ(run_epoch(*new_cache(), paths), paths.size());
  store->take_bytes();
  const auto cache = new_cache();
  EXPECT_EQ(run_epoch(*cache, paths), paths.size());
  EXPECT_LT(store->take_bytes(), 2 * 30 * KiB);
  EXPECT_EQ(run_epoch(*cache, paths), 0);
}

TEST_F(DiskCache, AnEmptyFileIsRead) {
  store->put("s3://bucket/empty", "");
  const auto cache = new_cache();
  cache->list("s3://bucket");
  EXPECT_EQ(run_epoch(*cache, {"s3://bucket/empty"}), 1);
  EXPECT_EQ(run_epoch(*cache, {"s3://bucket/empty"}), 0);
}

TEST_F(DiskCache, AReplacedObjectIsFetchedAgainOnceItIsOpenedOrListed) {
  const auto cache = new_cache();
  store->put(pack, "first", "1");
  EXPECT_EQ(all_of(*cache->open(pack)), "first");
  store->put(pack, "again", "2");
  EXPECT_EQ(all_of(*cache->open(pack)), "again");
  store->put(pack, "third", "3");
  cache->list("s3://bucket");
  EXPECT_EQ(all_of(*cache->open_whole(pack)), "third");
  store->put(pack, "later", "");
  cache->list("s3://bucket");
  EXPECT_EQ(all_of(*cache->open_whole(pack)), "later");
}

TEST_F(DiskCache, AnObjectReplacedAfterItsListingIsNotKeptUnderTheOldVersion) {
  const auto cache = new_cache();
  store->put(pack, "first", "1");
  cache->list("s3://bucket");
  store->put(pack, "again", "2");
  EXPECT_EQ(cache->open_whole(pack)->version(), "2");
  store->put(pack, "first", "1");
  EXPECT_EQ(all_of(*new_cache()->open(pack)), "first");
}

TEST_F(DiskCache, TwoVersionsAreNeverMixedInAFileThatWasOpenedWithoutAsking) {
  put_pack(MiB);
  const auto cache = new_cache();
  text_at(*cache->open(pack), 0, 100);
  store->put(pack, random_text(MiB, 2), "2");
  EXPECT_ERROR(IoError, "has been written to", all_of(*cache->try_open(pack)));
  EXPECT_TRUE(all_of(*cache->open_whole(pack)) == store->bytes_of(pack));
}

TEST_F(DiskCache, AFileOverwrittenInPlaceIsAnErrorAndItsNewBytesAreNotKept) {
  const TempFolder mount;
  const std::string first = random_text(MiB, 1);
  const auto path = mount.write("data", first);
  const auto written_at = std::filesystem::last_write_time(path);
  const auto cache = with_disk_cache(local_storage(), {64 * MiB, folder.path()});
  const auto file = cache->open(path);
  text_at(*file, 0, 100);
  std::fstream(path) << random_text(MiB, 2);
  std::filesystem::last_write_time(path, written_at + std::chrono::seconds(1));
  EXPECT_ERROR(IoError, "has been written to", all_of(*file));

  std::fstream(path) << first;
  std::filesystem::last_write_time(path, written_at);
  EXPECT_TRUE(all_of(*cache->open(path)) == first);
}

TEST_F(DiskCache, AFileWithoutAVersionIsTrustedByNoOtherCache) {
  const auto cache = new_cache();
  store->put(pack, "first", "");
  EXPECT_EQ(run_epoch(*cache, {pack}), 1);
  EXPECT_EQ(run_epoch(*cache, {pack}), 0);
  EXPECT_EQ(cache->open(pack)->version(), "");
  store->put(pack, "again", "");
  EXPECT_EQ(all_of(*new_cache()->open(pack)), "again");
}

TEST_F(DiskCache, FilesOfOneVersionAreToldApartByTheirPaths) {
  store->put("http://one/data", "first");
  store->put("http://two/data", "other");
  EXPECT_EQ(run_epoch(*new_cache(), {"http://one/data", "http://two/data"}), 2);
}

TEST_F(DiskCache, DamagedEntriesAreNoticedAndMended) {
  const std::string& bytes = put_pack(600 * KiB);
  store->put("s3://bucket/other", random_text(bytes.size(), 7));
  all_of(*new_cache()->open("s3://bucket/other"));
  const std::filesystem::path other = entries().at(0);
  all_of(*new_cache()->open(pack));
  const std::filesystem::path entry = entries()[entries()[0] == other ? 1 : 0];

  using Stored = std::vector<std::uint8_t>;
  const std::vector<std::function<void(Stored&)>> damages = {
      [&](Stored& stored) { stored[random() % stored.size()] ^= 1; },
      [](Stored& stored) { stored.back() ^= 1; },
      [](Stored& stored) { std::fill_n(&stored[8192 + 512], 512, 0); },
      [](Stored& stored) { std::fill_n(&stored[8192], 4096, 0); },
      [](Stored& stored) { std::swap_ranges(&stored[0], &stored[4096], &stored[4096]); },
      [](Stored& stored) { stored.resize(8192); },
      [](Stored& stored) { stored.resize(8192 + 3); },
      [](Stored& stored) { stored.resize(stored.size() + 4096); },
      [](Stored& stored) { stored.clear(); },
      [&](Stored& stored) { stored = read_file(other); }};
  for (const auto& damage : damages) {
    Stored stored = read_file(entry);
    damage(stored);
    folder.write(entry, stored);
    const auto cache = new_cache();
    cache->list("s3://bucket");
    EXPECT_GE(run_epoch(*cache, {pack}), 1);
    EXPECT_EQ(run_epoch(*cache, {pack}), 0);
  }
}

TEST_F(DiskCache, AFailedRequestReachesTheCallerAndKeepsNothing) {
  const std::string& bytes = put_pack(MiB);
  const auto file = new_cache()->open(pack);
  store->on_download = [] { throw IoError("the server is down"); };
  EXPECT_ERROR(IoError, "the server is down", text_at(*file, 10, 10));
  EXPECT_TRUE(entries().empty());
  store->on_download = [] {};
  EXPECT_TRUE(all_of(*file) == bytes);
}

TEST_F(DiskCache, ALoaderDoesNotTakeAGrowingEntryForDataThatChanged) {
  put_pack(MiB);
  const auto file = new_cache()->open(pack);
  text_at(*file, 0, 100);
  detail::FileWatch watch;
  const detail::Current<detail::FileWatch> watching(watch);
  text_at(*file, 0, 100);
  const std::filesystem::path entry = entries().at(0);
  const auto later = std::filesystem::last_write_time(entry) + std::chrono::seconds(1);
  std::filesystem::last_write_time(entry, later);
  EXPECT_NO_THROW(watch.check_reads_before(1e18));
}

}  // namespace
}  // namespace headrace::testing
