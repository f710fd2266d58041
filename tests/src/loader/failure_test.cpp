#include <atomic>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

std::int64_t number_in(const Tensor& value) {
  return value.values<std::int64_t>()[0];
}

TEST(WorkerErrors, ArriveInOrderWhicheverHappensFirst) {
  // With enough workers, 23 fails after 27 and 31 have.
  const Mapping picky([&](Tensor value) {
    const std::int64_t number = number_in(value);
    if (number == 23) linger();
    if (number == 23 || number == 27 || number == 31) {
      throw std::runtime_error("not " + std::to_string(number));
    }
    return value;
  });
  for (const std::size_t workers : {1, 2, 16}) {
    Loader loader(DataStream(numbers(50), SequentialScheme{.batch_size = 10}) | picky,
                  {.workers = workers});
    Loader::Iterator batch = loader.begin();
    EXPECT_EQ(number_in((*++batch)["features"]), 10);
    EXPECT_ERROR(DataError, "not 23", ++batch);
    EXPECT_ERROR(DataError, "not 31", ++batch);
    EXPECT_EQ(number_in((*++batch)["features"]), 40);
    EXPECT_EQ(++batch, Loader::end());
    EXPECT_EQ(number_in((*loader.begin())["features"]), 0);
  }
}

TEST(WorkerErrors, NameTheFileAndTheCause) {
  const TempFolder folder;
  write_pets(folder, 6);
  const Dataset pets = open(folder.path());
  const std::vector<std::uint8_t> whole = read_file(folder / "dog.3.jpg");
  folder.write("dog.3.jpg", std::span(whole).first(whole.size() - 20));
  EXPECT_ERROR(DataError, "dog.3.jpg: the JPEG is cut off", load_all(pets, CenterCrop(4, 4)));
  std::filesystem::remove(folder / "dog.3.jpg");
  EXPECT_ERROR(IoError, "dog.3.jpg: cannot open: No such file", load_all(pets));
}

TEST(WorkerErrors, OfTheReadPoolArriveUnderAnyBudget) {
  const TempFolder folder;
  write_pets(folder, 20);
  const auto storage = std::make_shared<WatchedStorage>();
  storage->before_read = [](const std::filesystem::path& path, auto...) {
    if (path.filename() == "cat.12.jpg") throw IoError("cat.12.jpg: the disk is on fire");
  };
  const DataStream stream =
      DataStream(open(folder.path(), {.storage = storage}), ShuffledScheme{.batch_size = 2}) |
      CenterCrop(8, 8);
  for (const std::size_t budget : {std::size_t{400}, 8_KiB, 1_MiB}) {
    EXPECT_ERROR(IoError, "on fire", run(stream, {.workers = 4, .memory_budget = budget}));
  }
}

TEST(SlowReads, KeepWithinALowLimitOnOpenFiles) {
  const TempFolder folder;
  write_pets(folder, 1);
  const auto storage = std::make_shared<WatchedStorage>();
  storage->before_read = [](const auto&...) { linger(); };
  const Dataset many = concatenate(std::vector(100, open(folder.path(), {.storage = storage})));
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit low{48, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
  EXPECT_NO_THROW(run(DataStream(many, SequentialScheme{}) | CenterCrop(4, 4), {.workers = 32}));
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_GE(storage->reads, 100);
}

TEST(Dropping, SignalsRunningFunctionsAndStartsNoMore) {
  std::atomic<int> started = 0;
  std::atomic<int> stopped = 0;
  const Mapping endless([&](Tensor value, MappingContext& context) {
    ++started;
    if (eventually([&] { return context.stop.stop_requested(); })) ++stopped;
    return value;
  });
  {
    const Loader loader(DataStream(numbers(1000), SequentialScheme{}) | endless | endless,
                        {.workers = 3});
    ASSERT_TRUE(eventually([&] { return started == 3; }));
  }
  EXPECT_EQ(started, 3);
  EXPECT_EQ(stopped, 3);
}

TEST(Dropping, WaitsForTheReadsUnderWayAndStartsNoMore) {
  const TempFolder folder;
  write_pets(folder, 100);
  const auto storage = std::make_shared<WatchedStorage>();
  std::atomic<std::size_t> begun = 0;
  std::atomic<bool> dropping = false;
  storage->before_read = [&](const auto&...) {
    ++begun;
    eventually([&] { return dropping.load(); });
    linger();
  };
  {
    const Loader loader(DataStream(open(folder.path(), {.storage = storage}), SequentialScheme{}),
                        {.workers = 1});
    ASSERT_TRUE(eventually([&] { return begun > 0; }));
    dropping = true;
  }
  EXPECT_EQ(storage->reads, begun);
  EXPECT_LT(begun, 100);
}

TEST(Dropping, OrSeekingAtAnyMomentLeavesTheRightBatches) {
  const TempFolder folder;
  write_pets(folder, 12);
  const auto crops = [&](const OpenOptions& options) {
    return DataStream(open(folder.path(), options), ShuffledScheme{.batch_size = 3}) |
           RandomFixedSizeCrop(8, 8);
  };
  const std::array streams = {crops({}), crops({.storage = std::make_shared<WatchedStorage>()})};
  const std::vector<Delivered> expected = run(streams[0], {}, 3);
  Random random(1, "moments", {});
  for (int trial = 0; trial < 60; ++trial) {
    Loader loader(streams[trial % 2], {.workers = 1 + random() % 5,
                                       .memory_budget = std::size_t{600} << random() % 10,
                                       .cache_bytes = random() % 2 * 20_KiB});
    for (auto seeks = random.integer(0, 4); seeks > 0; --seeks) {
      const std::size_t place = random() % 12;
      loader.set_epoch(place / 4, place % 4);
      if (random() % 3 == 0) continue;
      ASSERT_EQ((*loader.begin())["features"][2], expected[3 * place + 2].sources[0]);
    }
  }
}

}  // namespace
}  // namespace headrace::testing
