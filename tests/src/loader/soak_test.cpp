// Random pipelines on photographs in each container, under random workers, budgets, caches, read
// faults, seeks and drops, held to one worker on the plain folder. docs/testing.md has the long
// run.

#include <atomic>
#include <cstdlib>
#include <set>

#include "src/base/core/access.h"
#include "src/loader/engine.h"
#include "tests/support/archives.h"
#include "tests/support/errors.h"
#include "tests/support/packs.h"
#include "tests/support/pipelines.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;

/// Reads that are at hand, slow or failing, by chance.
struct FickleStorage final : Storage {
  struct File final : ByteSource {
    File(const FickleStorage& owner, const fs::path& name)
        : storage(owner), path(name), file(local_storage()->open(name)) {}

    std::uint64_t size() const override { return file->size(); }
    void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
      ++storage.reading;
      if (storage.happens(10)) std::this_thread::sleep_for(std::chrono::microseconds(300));
      --storage.reading;
      read_now(offset, buffer);
    }
    bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
      if (!storage.happens(storage.percent_at_hand)) return false;
      read_now(offset, buffer);
      return true;
    }
    void read_now(std::uint64_t offset, std::span<std::byte> buffer) const {
      if (storage.happens(storage.percent_failing)) throw IoError(path.native() + ": injected");
      file->read(offset, buffer);
    }

    const FickleStorage& storage;
    fs::path path;
    std::unique_ptr<ByteSource> file;
  };

  std::unique_ptr<ByteSource> open(const fs::path& path) const override {
    return std::make_unique<File>(*this, path);
  }
  std::unique_ptr<ByteSource> try_open(const fs::path& path) const override {
    return happens(percent_at_hand) ? open(path) : nullptr;
  }
  bool happens(int percent) const { return Random(draws++, "fickle", {}).integer(0, 99) < percent; }

  std::atomic<int> percent_at_hand = 0;
  std::atomic<int> percent_failing = 0;
  mutable std::atomic<std::uint64_t> draws = 0;
  mutable std::atomic<int> reading = 0;
};

/// The same images, one of them cut off, in a folder, a pack, a ZIP and a tar archive.
struct SoakData {
  explicit SoakData(std::uint64_t seed) {
    write_assorted_images(images, 13, seed);
    fs::resize_file(images / bad_key, file_size(images / bad_key) / 2);
    const Dataset plain = open(images.path());
    ArchivedFiles files;
    for (std::size_t index = 0; index < plain.size(); ++index) {
      const std::vector<std::uint8_t> bytes = read_file(images / plain.key(index));
      files.emplace_back(plain.key(index), std::string(bytes.begin(), bytes.end()));
      good_keys.insert(plain.key(index));
    }
    good_keys.erase(bad_key);
    pack(plain, others / "data.hrp", {.on_error = OnError::skip});
    paths = {images.path(), others / "data.hrp", others.write("data.zip", zip_bytes(files)),
             others.write("data.tar", tar_bytes(files))};
  }

  const std::string bad_key = "dog/007.jpg";
  std::multiset<std::string> good_keys;
  const TempFolder images;
  const TempFolder others;
  std::vector<fs::path> paths;
};

/// A batch's examples, which still lie in its memory, or its error.
struct BatchOrError {
  std::vector<Delivered> examples{};
  std::string error{};
};

/// A loop's next batches, going on past those that fail.
std::vector<BatchOrError> take_batches(Loader& loader, std::size_t count) {
  detail::Engine& engine = *detail::Access::impl(loader);
  const std::uint64_t loop = engine.begin_loop();
  std::vector<BatchOrError> batches(count);
  for (BatchOrError& batch : batches) {
    try {
      batch.examples = examples_of(engine.next(loop).value());
    } catch (const Error& error) {
      batch.error = error.what();
    }
  }
  return batches;
}

class SoakTrial {
 public:
  SoakTrial(const SoakData& data, std::uint64_t seed) : data_(data), random_(seed, "soak", {}) {
    options_ = {.seed = seed, .on_error = static_cast<OnError>(pick(0, 2)), .verify = one_in(8)};
    if (!one_in(8)) pipeline_ = random_chain(random_);
    if (one_in(3)) pipeline_ |= stalling();
    const std::size_t size = pick(1, 6);
    scheme_ = one_in(4) ? Scheme(SequentialScheme{size}) : ShuffledScheme{size};
    if (one_in(3)) scheme_ = BlockShuffledScheme{size, false, pick(1, 5), pick(1, 3)};
    path_ = data.paths[pick(0, 3)];
  }

  void run() {
    SCOPED_TRACE(path_.filename().native() + ": " + to_string(pipeline_));
    make_reference();
    const DataStream stream = stream_of(open(path_, {.storage = storage_}));
    for (int loader = 0; loader < 3; ++loader) use_and_drop(stream);
    // Only now, so that a batch that was overwritten while it was held shows too.
    for (const auto& [place, batch] : delivered_) {
      if (batch.error.empty() && reference_[place].error.empty()) {
        ASSERT_EQ(batch.examples, reference_[place].examples) << "batch " << place;
      } else {
        ASSERT_THAT(batch.error, HasSubstr(data_.bad_key)) << "batch " << place;
        ASSERT_THAT(reference_[place].error, HasSubstr(data_.bad_key)) << "batch " << place;
      }
    }
  }

 private:
  static constexpr std::size_t epochs = 2;

  std::size_t pick(std::size_t low, std::size_t high) { return random_.integer(low, high); }
  bool one_in(std::size_t count) { return pick(1, count) == 1; }

  DataStream stream_of(const Dataset& dataset) const {
    return DataStream(dataset, scheme_, options_) | pipeline_;
  }

  /// While a loader is being dropped, it returns only when it is told to stop.
  Transformer stalling() {
    return Mapping([this](Tensor value, MappingContext& context) {
      if (!is_dropping_) return value;
      ++stalled_;
      if (eventually([&] { return context.stop.stop_requested(); })) ++released_;
      return value;
    });
  }

  void make_reference() {
    Loader loader(stream_of(open(data_.images.path())), {.workers = 1});
    for (std::size_t epoch = 0; epoch < epochs; ++epoch) {
      std::multiset<std::string> keys;
      for (const BatchOrError& batch : take_batches(loader, loader.stream().batches_per_epoch())) {
        reference_.push_back(batch);
        std::size_t bytes = 0;
        for (const auto& [key, sources] : batch.examples) {
          keys.insert(key);
          EXPECT_EQ(sources[1], scalar(key.starts_with("dog") ? 1 : 0)) << key;
          bytes += sources[0].bytes().size();
        }
        largest_batch_ = std::max(largest_batch_, bytes);
      }
      if (options_.on_error == OnError::skip) {
        EXPECT_EQ(keys, data_.good_keys);
      }
    }
  }

  /// From barely one batch to ample.
  std::size_t pick_budget(const DataStream& stream) {
    const std::size_t dense = detail::least_budget(*detail::Access::impl(stream));
    const std::size_t ragged = stream.schema()["features"].is_ragged() ? largest_batch_ + 1_KiB : 0;
    return dense + ragged + pick(0, std::size_t{1} << pick(0, 22));
  }

  void use_and_drop(const DataStream& stream) {
    const LoaderOptions options{pick(1, 6), pick_budget(stream), one_in(2) ? pick(1, 2_MiB) : 0};
    SCOPED_TRACE(::testing::Message() << options.workers << " workers, a budget of "
                                      << options.memory_budget << ", " << options.cache_bytes);
    storage_->percent_at_hand = static_cast<int>(pick(0, 4) * 25);
    storage_->percent_failing = one_in(2) ? static_cast<int>(pick(1, 10)) : 0;
    {
      Loader loader(stream, options);
      for (std::size_t loops = pick(0, 4); loops > 0; --loops) take_some(loader);
      // An example is reported when it is done, which is after it has passed the budget.
      EXPECT_TRUE(eventually([&] {
        const Profile profile = loader.profile();
        return profile.peak_bytes <= options.memory_budget || profile.oversized_count > 0;
      }));
      is_dropping_ = true;
      if (one_in(2)) std::this_thread::yield();
    }
    is_dropping_ = false;
    EXPECT_EQ(storage_->reading, 0);
    EXPECT_EQ(released_.exchange(0), stalled_);
    // Each may first have ended an example that a seek had abandoned.
    EXPECT_LE(stalled_.exchange(0), 2 * options.workers);
  }

  void take_some(Loader& loader) {
    const std::size_t per_epoch = reference_.size() / epochs;
    std::size_t place = loader.next_epoch() * per_epoch;
    if (place == reference_.size() || one_in(2)) {
      place = pick(0, reference_.size() - 1);
      loader.set_epoch(place / per_epoch, place % per_epoch);
    }
    const std::size_t left = per_epoch - place % per_epoch;
    for (BatchOrError& batch : take_batches(loader, one_in(2) ? left : pick(0, left))) {
      if (batch.error.find(": injected") == std::string::npos) {
        delivered_.emplace_back(place, std::move(batch));
      } else {
        EXPECT_THAT(batch.error, ::testing::StartsWith(path_));
      }
      ++place;
    }
  }

  const SoakData& data_;
  Random random_;
  StreamOptions options_;
  Scheme scheme_ = SequentialScheme{};
  Pipeline pipeline_;
  fs::path path_;
  const std::shared_ptr<FickleStorage> storage_ = std::make_shared<FickleStorage>();
  /// The epochs' batches, end to end.
  std::vector<BatchOrError> reference_;
  std::size_t largest_batch_ = 0;
  /// Each with its place in `reference_`.
  std::vector<std::pair<std::size_t, BatchOrError>> delivered_;
  std::atomic<bool> is_dropping_ = false;
  std::atomic<std::size_t> stalled_ = 0;
  std::atomic<std::size_t> released_ = 0;
};

TEST(Soak, TheFourPromisesHoldUnderReadFaultsSeeksAndDrops) {
  constexpr std::uint64_t trials_on_one_data_set = 20;
  const char* asked = secure_getenv("HEADRACE_SOAK_TRIALS");
  const std::uint64_t first = GTEST_FLAG_GET(random_seed);
  const std::uint64_t end =
      first + (asked != nullptr ? std::stoull(asked) : trials_on_one_data_set);
  std::optional<SoakData> data;
  for (std::uint64_t trial = first; trial < end && !HasFailure(); ++trial) {
    SCOPED_TRACE("trial " + std::to_string(trial));
    if (!data || trial % trials_on_one_data_set == 0) data.emplace(trial / trials_on_one_data_set);
    SoakTrial(*data, trial).run();
  }
}

}  // namespace
}  // namespace headrace::testing
