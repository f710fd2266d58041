#include "src/system/files/waiting.h"

#include <array>
#include <chrono>
#include <thread>

#include <gtest/gtest.h>

#include "src/system/files/back_off.h"
#include "src/system/files/local_file.h"
#include "src/system/threads/cancellation.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

using detail::CallTimer;
using detail::Promptness;

int quick_calls_until_proven(Promptness& promptness) {
  int calls = 0;
  for (; !promptness.is_proven(); ++calls) promptness.note({10e-6, false});
  return calls;
}

TEST(CallTimer, SeesASleepEvenAroundAnotherTimer) {
  const CallTimer outer;
  const CallTimer inner;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_TRUE(inner.stop().has_waited);
  EXPECT_TRUE(outer.stop().has_waited);
}

TEST(Promptness, IsEarnedAtFirstAndAfterEachWaitByItsLength) {
  Promptness promptness;
  EXPECT_NEAR(quick_calls_until_proven(promptness), 5, 1);
  promptness.note({1e-3, true});
  EXPECT_NEAR(quick_calls_until_proven(promptness), 100, 1);
  for (int wait = 0; wait < 1000; ++wait) promptness.note({1, true});
  EXPECT_NEAR(quick_calls_until_proven(promptness), 1000, 1);
}

TEST(LocalStorage, TriesNothingUntilItsCallsHaveProvedQuick) {
  const TempFolder folder;
  folder.write("file", "text");
  const std::shared_ptr<const Storage> storage = local_storage();
  EXPECT_EQ(storage->try_open(folder / "file"), nullptr);
  const std::unique_ptr<ByteSource> file = storage->open(folder / "file");
  std::array<std::byte, 4> bytes{};
  EXPECT_FALSE(file->try_read(0, bytes));

  EXPECT_TRUE(eventually([&] {
    storage->open(folder / "file")->read(0, bytes);
    return storage->try_open(folder / "file") != nullptr && file->try_read(0, bytes);
  }));
  EXPECT_EQ(storage->try_open(folder / "absent"), nullptr);
  EXPECT_FALSE(file->try_read(1, bytes));
}

TEST(LocalStorage, MoreDescriptorsAreOfTheSameFileWhateverHasItsName) {
  const TempFolder folder;
  folder.write("file", "old");
  const std::unique_ptr<ByteSource> file = local_storage()->open(folder / "file");
  folder.write("next", "new");
  rename(folder / "next", folder / "file");

  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = descriptors();
  dynamic_cast<detail::LocalFile&>(*file).add_descriptors(3);
  EXPECT_EQ(descriptors(), before + 3);
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&] {
      std::string text(3, ' ');
      file->read(0, std::as_writable_bytes(std::span(text)));
      EXPECT_EQ(text, "old");
    });
  }
}

TEST(BackOff, RetriesOnlyWhatMayPassAndCanBeCancelled) {
  for (const int code : {EIO, ESTALE, EAGAIN, EINTR})
    EXPECT_TRUE(detail::BackOff().should_retry(code));
  for (const int code : {ENOENT, EACCES, EISDIR}) {
    EXPECT_FALSE(detail::BackOff().should_retry(code));
    EXPECT_EQ(errno, code);
  }
  const std::stop_source source;
  const std::stop_token token = source.get_token();
  const detail::CurrentStop current(token);
  source.request_stop();
  EXPECT_ERROR(Cancelled, "no longer wanted", detail::BackOff().should_retry(EIO));
}

}  // namespace
}  // namespace headrace::testing
