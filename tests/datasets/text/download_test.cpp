#include "datasets/text/download.h"

#include <condition_variable>
#include <mutex>

#include <fmt/format.h>

#include "datasets/common/files.h"
#include "tests/support/tables.h"

namespace headrace::testing {
namespace {

using namespace literals;

/// A store with one object, which counts the requests for it.
class OneObject final : public Storage {
 public:
  static constexpr std::string_view url = "store://bucket/rows.csv";

  explicit OneObject(std::string contents) : contents_(std::move(contents)) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    EXPECT_EQ(path, url);
    return std::make_unique<Object>(*this);
  }

  std::optional<FileInfo> describe(const std::filesystem::path& path) const override {
    return path == url ? std::optional(FileInfo{.size = contents_.size()}) : std::nullopt;
  }

  std::vector<FolderEntry> list(const std::filesystem::path& /*folder*/) const override {
    return {};
  }

  mutable std::atomic<std::size_t> requests = 0;
  mutable std::atomic<std::size_t> bytes = 0;
  /// May block or throw.
  std::function<void(std::uint64_t offset)> before_read = [](std::uint64_t /*offset*/) {};

 private:
  class Object final : public ByteSource {
   public:
    explicit Object(const OneObject& store) : store_(store) {}

    std::uint64_t size() const override { return store_.contents_.size(); }

    void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
      ++store_.requests;
      store_.bytes += buffer.size();
      store_.before_read(offset);
      const auto contents = std::as_bytes(std::span(store_.contents_));
      std::ranges::copy(contents.subspan(offset, buffer.size()), buffer.begin());
    }

   private:
    const OneObject& store_;
  };

  std::string contents_;
};

/// Holds each request past `start` until a second is under way.
class TwoAtOnce {
 public:
  explicit TwoAtOnce(std::uint64_t start) : start_(start) {}

  void operator()(std::uint64_t offset) {
    if (offset < start_) return;
    std::unique_lock lock(mutex_);
    ++arrived_;
    changed_.notify_all();
    EXPECT_TRUE(changed_.wait_for(lock, std::chrono::minutes(1), [&] { return arrived_ > 1; }));
  }

 private:
  std::uint64_t start_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrived_ = 0;
};

/// Rows of a little over 1,000 bytes.
std::string padded_csv(int rows) {
  std::string text = "row,note,label\n";
  for (int row = 0; row < rows; ++row) text += fmt::format("{},{:x>1000},{}\n", row, "", row % 2);
  return text;
}

using Download = TableFixture;

TEST_F(Download, ATableIsRequestedOnceInLargePiecesSideBySide) {
  const std::string text = padded_csv(4400);
  const std::vector<Delivered> expected = load_all(table(text));
  for (const std::size_t memory_limit : {0, 1}) {
    const auto store = std::make_shared<OneObject>(text);
    TwoAtOnce meeting(1_MiB);
    store->before_read = std::ref(meeting);
    const OpenOptions options{.storage = store, .table = {.memory_limit = memory_limit}};
    EXPECT_TRUE(load_all(open(OneObject::url, options)) == expected);
    EXPECT_EQ(store->bytes, text.size());
    EXPECT_LE(store->requests, 5);
  }
}

TEST_F(Download, TheClassesAndLibsvmReadThroughTheStorageToo) {
  const auto holding = [](std::string text) {
    return OpenOptions{.storage = std::make_shared<OneObject>(std::move(text))};
  };
  EXPECT_EQ(values_of(TableDataset(OneObject::url, holding("x,y\n1,a\n2,b")), "numbers"), "1 | 2");
  EXPECT_EQ(values_of(LibsvmDataset(OneObject::url, holding("1 3:1\n0 5:1")), "wide"), "3 | 5");
  EXPECT_EQ(values_of(open(OneObject::url, holding("1 3:1\n0 5:1")), "wide"), "3 | 5");
}

TEST_F(Download, AFaultInTheFirstRowsIsFoundBeforeTheRestIsRequested) {
  const auto store = std::make_shared<OneObject>("\"a\nb\"c,d\n" + padded_csv(6000));
  EXPECT_ERROR(DataError, "rows.csv: line 1", open(OneObject::url, {.storage = store}));
  EXPECT_LE(store->bytes, 1_MiB);
}

TEST_F(Download, AFailedRequestEndsTheOpeningWithItsError) {
  const auto store = std::make_shared<OneObject>(padded_csv(6000));
  store->before_read = [](std::uint64_t offset) {
    if (offset > 3_MiB) throw IoError("the line went dead");
  };
  EXPECT_ERROR(IoError, "the line went dead", open(OneObject::url, {.storage = store}));
}

TEST_F(Download, OnePassGivesEveryByteOfAFileLargerThanWhatIsRequestedAhead) {
  std::string text;
  for (int line = 0; text.size() < 60_MiB; ++line) {
    text += std::to_string(line) + std::string(100'000, ' ') + '\n';
  }
  const auto store = std::make_shared<OneObject>(text);
  TwoAtOnce meeting(4_MiB);
  store->before_read = std::ref(meeting);
  const auto file = detail::open_for_one_pass(OneObject::url, {.storage = store});
  for (std::size_t offset = 0; offset < text.size(); offset += 2_MiB + 1) {
    const std::string expected = text.substr(offset, 2_MiB + 1);
    ASSERT_TRUE(detail::read_text(*file, offset, expected.size()) == expected) << offset;
  }
  EXPECT_EQ(store->bytes, text.size());
  EXPECT_EQ(detail::read_text(*file, 5_MiB, 200'000), text.substr(5_MiB, 200'000));
}

}  // namespace
}  // namespace headrace::testing
