// The cap, what makes way, and several threads and processes in one folder.

#include <csignal>
#include <future>
#include <latch>
#include <thread>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "src/system/threads/cancellation.h"
#include "tests/src/system/disk_cache/object_store.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;

/// Its exit status is 0 if `work` has returned and no expectation has failed.
pid_t start_process(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    work();
  } catch (...) {
    _exit(2);
  }
  _exit(::testing::Test::HasFailure() ? 1 : 0);
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void read_in_random_order(const ByteSource& file, const std::string& bytes, std::uint64_t seed) {
  constexpr std::size_t step = 50'000;
  std::vector<std::size_t> offsets;
  for (std::size_t offset = 0; offset < bytes.size(); offset += step) offsets.push_back(offset);
  std::ranges::shuffle(offsets, std::mt19937_64(seed));
  for (const std::size_t offset : offsets) {
    const std::string expected = bytes.substr(offset, step);
    ASSERT_TRUE(text_at(file, offset, expected.size()) == expected);
  }
}

TEST_F(DiskCache, DataOfTwiceTheCapGetsNearlyHalfOfHitsInEveryEpochAndRun) {
  const auto paths = put_photographs("s3://bucket/cats", 200, 80 * KiB);
  std::vector<std::size_t> misses;
  for (int run = 0; run < 2; ++run) {
    const auto cache = new_cache(8 * MiB);
    cache->list("s3://bucket/cats");
    for (int epoch = 0; epoch < 2; ++epoch) misses.push_back(run_epoch(*cache, paths));
    EXPECT_LE(bytes_on_disk(), 8 * MiB);
  }
  EXPECT_LE(misses[1], 115);
  EXPECT_THAT(misses, ::testing::ElementsAre(200, misses[1], misses[1], misses[1]));
}

TEST_F(DiskCache, OnceItIsFullAMissBringsOnlyWhatWasAskedFor) {
  put_pack(4 * MiB);
  const auto file = new_cache(MiB)->open(pack);
  text_at(*file, 0, 2 * MiB);
  store->take_bytes();
  text_at(*file, 3 * MiB, 100);
  EXPECT_EQ(store->take_bytes(), 100);
}

TEST_F(DiskCache, DataMakesWayWhenItsLastUserHasGoneAndNotBefore) {
  const auto cats = put_photographs("s3://bucket/cats", 40, 80 * KiB);
  const auto dogs = put_photographs("s3://bucket/dogs", 40, 80 * KiB);
  auto first = new_cache(4 * MiB);
  run_epoch(*first, cats);
  const auto second = new_cache(4 * MiB);
  run_epoch(*second, dogs);
  EXPECT_GT(run_epoch(*second, dogs), 30);
  EXPECT_EQ(run_epoch(*first, cats), 0);

  first.reset();
  EXPECT_TRUE(eventually([&] { return run_epoch(*second, dogs) == 0; }));
  EXPECT_LE(bytes_on_disk(), 4 * MiB);
}

TEST_F(DiskCache, AnOldVersionMakesWayForTheNewOne) {
  for (const std::string version : {"1", "2", "3"}) {
    store->put(pack, random_text(3 * MiB, version[0]), version);
    const auto cache = new_cache(4 * MiB);
    run_epoch(*cache, {pack});
    EXPECT_EQ(run_epoch(*cache, {pack}), 0);
    EXPECT_LE(bytes_on_disk(), 4 * MiB);
  }
}

TEST_F(DiskCache, WhatWasUsedLongestAgoGoesFirst) {
  const auto old = put_photographs("s3://bucket/old", 20, 80 * KiB);
  const auto recent = put_photographs("s3://bucket/recent", 20, 80 * KiB);
  run_epoch(*new_cache(4 * MiB), old);
  for (const fs::path& entry : entries()) {
    const std::array<timespec, 2> long_ago = {{{1000, 0}, {1000, 0}}};
    ASSERT_EQ(utimensat(AT_FDCWD, entry.c_str(), long_ago.data(), 0), 0);
  }
  run_epoch(*new_cache(4 * MiB), recent);
  run_epoch(*new_cache(4 * MiB), put_photographs("s3://bucket/new", 12, 80 * KiB));
  const auto cache = new_cache(4 * MiB);
  cache->list("s3://bucket/recent");
  EXPECT_EQ(run_epoch(*cache, recent), 0);
  EXPECT_LT(entries().size(), 52);
}

TEST_F(DiskCache, ASmallerCapShrinksTheFolderAndRemovesOnlyItsOwnFiles) {
  run_epoch(*new_cache(), put_photographs("s3://bucket/cats", 40, 80 * KiB));
  const std::string key(32, 'a');
  const std::vector<fs::path> others = {folder.write(key, "mine"),
                                        folder.write(root() / "a/notes.txt", "mine"),
                                        folder.write(root() / "users/notes.txt", "mine")};
  fs::create_symlink(others[0], root() / "a" / key);
  new_cache(MiB);
  EXPECT_LE(bytes_on_disk(), MiB);
  for (const fs::path& path : others) EXPECT_TRUE(fs::exists(path));
  EXPECT_TRUE(fs::is_symlink(root() / "a" / key));
}

TEST_F(DiskCache, TheFolderIsCountedAgainIfItsLedgerIsLost) {
  const auto cats = put_photographs("s3://bucket/cats", 30, 80 * KiB);
  const auto cache = new_cache(3 * MiB);
  run_epoch(*cache, cats);
  for (const std::string& damaged : {std::string(24, '\0'), std::string(), random_text(24, 1)}) {
    folder.write(root() / "ledger", damaged);
    run_epoch(*new_cache(3 * MiB), put_photographs("s3://bucket/dogs", 30, 80 * KiB));
    EXPECT_LE(bytes_on_disk(), 3 * MiB);
    EXPECT_EQ(run_epoch(*cache, cats), 0);
  }
}

TEST_F(DiskCache, ThreadsThatMissOneBlockFetchItOnce) {
  const std::string& bytes = put_pack(3 * MiB);
  store->on_download = [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  const auto file = new_cache()->open(pack);
  std::vector<std::jthread> threads;
  threads.reserve(32);
  for (int seed = 0; seed < 32; ++seed) {
    threads.emplace_back([&, seed] { read_in_random_order(*file, bytes, seed); });
  }
  threads.clear();
  EXPECT_EQ(store->take_bytes(), bytes.size());
}

TEST_F(DiskCache, EightProcessesDownloadEachByteOnce) {
  const std::string& bytes = put_pack(3 * MiB);
  const auto paths = put_photographs("s3://bucket/cats", 10, 300 * KiB);
  store->on_download = [] { std::this_thread::sleep_for(std::chrono::milliseconds(5)); };
  std::vector<pid_t> ranks(8);
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    ranks[rank] = start_process([&] {
      const auto cache = new_cache();
      read_in_random_order(*cache->open(pack), bytes, rank);
      cache->list("s3://bucket/cats");
      run_epoch(*cache, paths);
    });
  }
  for (const pid_t rank : ranks) EXPECT_EQ(status_of(rank), 0);
  std::size_t expected = bytes.size();
  for (const std::string& path : paths) expected += store->bytes_of(path).size();
  EXPECT_EQ(store->take_bytes(), expected);
}

TEST_F(DiskCache, ProcessesThatAreKilledAtRandomLeaveRightBytesWithinTheCap) {
  constexpr std::size_t cap = 3 * MiB;
  const auto paths = put_photographs("s3://bucket/packs", 12, MiB);
  const auto churn = [&](std::uint64_t seed) {
    for (std::mt19937_64 own(seed);;) {
      const std::string& path = paths[own() % paths.size()];
      read_in_random_order(*new_cache(cap)->open(path), store->bytes_of(path), own());
      if (HasFailure()) return;
    }
  };
  for (int round = 0; round < 12; ++round) {
    std::vector<pid_t> children(4);
    for (pid_t& child : children) child = start_process([&, seed = random()] { churn(seed); });
    for (const pid_t child : children) {
      std::size_t requests = 0;
      const std::size_t enough = 1 + random() % 8;
      EXPECT_TRUE(eventually([&] { return (requests += store->take_requests()) >= enough; }));
      kill(child, SIGKILL);
      EXPECT_EQ(status_of(child), SIGKILL);
    }
    EXPECT_LE(bytes_on_disk(), cap);
  }
  // Neither their locks nor their claims are left.
  const auto cache = new_cache(cap);
  run_epoch(*cache, {paths[0], paths[1]});
  EXPECT_EQ(run_epoch(*cache, {paths[0], paths[1]}), 0);
}

TEST_F(DiskCache, WaitingForAnothersRequestCanBeCancelled) {
  put_pack(MiB);
  const auto file = new_cache()->open(pack);
  std::latch started(1);
  std::latch released(1);
  store->on_download = [&] {
    started.count_down();
    released.wait();
  };
  const std::jthread first([&] { text_at(*file, 0, 100); });
  started.wait();
  std::stop_source stop;
  auto second = std::async(std::launch::async, [&, token = stop.get_token()] {
    const detail::CurrentStop current(token);
    text_at(*file, 200, 100);
  });
  linger();
  stop.request_stop();
  EXPECT_THROW(second.get(), Cancelled);
  released.count_down();
}

TEST_F(DiskCache, ARunGoesOnWhenTheFolderIsRemoved) {
  const std::string& bytes = put_pack(MiB);
  const auto cats = put_photographs("s3://bucket/cats", 5, KiB);
  const auto cache = new_cache();
  const auto file = cache->open(pack);
  text_at(*file, 0, 100);
  run_epoch(*cache, cats);
  fs::remove_all(root());
  EXPECT_TRUE(all_of(*file) == bytes);
  EXPECT_EQ(run_epoch(*cache, cats), cats.size());
}

TEST_F(DiskCache, OpenFilesHoldOnlyAShareOfTheDescriptors) {
  const auto paths = put_photographs("s3://bucket/shards", 200, KiB);
  const pid_t child = start_process([&] {
    closefrom(STDERR_FILENO + 1);  // Earlier tests may have left idle connections.
    const rlimit few{64, 64};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
    const auto cache = new_cache();
    std::vector<std::unique_ptr<ByteSource>> files;
    for (const std::string& path : paths) all_of(*files.emplace_back(cache->open(path)));
    EXPECT_EQ(run_epoch(*cache, paths), 0);
  });
  EXPECT_EQ(status_of(child), 0);
}

TEST_F(DiskCache, AFileOverTheLimitOnSizesIsReadButNotKept) {
  put_pack(MiB);
  const pid_t child = start_process([&] {
    const rlimit small{MiB / 2, MiB / 2};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
    run_epoch(*new_cache(), {pack});
  });
  EXPECT_EQ(status_of(child), 0);
}

TEST_F(DiskCache, AllThatItMakesIsPrivate) {
  put_pack(KiB);
  const mode_t mask = umask(0);
  const auto cache = with_disk_cache(store, {MiB, folder / "new/place"});
  run_epoch(*cache, {pack});
  umask(mask);
  for (const auto& found : fs::recursive_directory_iterator(folder.path())) {
    EXPECT_EQ(found.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << found;
  }
}

TEST_F(DiskCache, AFolderThatCannotServeIsRefusedAtTheStart) {
  const fs::path file = folder.write("file", "");
  EXPECT_ERROR(IoError, "Not a directory; give it another folder",
               with_disk_cache(store, {MiB, file / "cache"}));
  EXPECT_ERROR(UsageError, "at least 1", new_cache(1000));
  EXPECT_ERROR(UsageError, "got a URL", with_disk_cache(store, {MiB, "s3://bucket/cache"}));
  fs::create_directory(root());
  fs::permissions(root(), fs::perms::all);
  EXPECT_ERROR(IoError, "not a folder that only you can use", new_cache());
  fs::remove(root());
  fs::create_directory_symlink(folder.path(), root());
  EXPECT_ERROR(IoError, "not a folder that only you can use", new_cache());
  EXPECT_EQ(new_cache(0), store);
}

}  // namespace
}  // namespace headrace::testing
