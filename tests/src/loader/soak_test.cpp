// Random pipelines and views, on photographs with classes, boxes or masks, in each container, on
// disk or behind a server, under random workers, budgets, caches, read faults, seeks and drops.
// All are held to one worker on the plain files. docs/testing.md has the long run.

#include <atomic>
#include <cstdlib>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/core/access.h"
#include "src/loader/engine.h"
#include "tests/src/loader/fickle_storage.h"
#include "tests/src/loader/soak_data.h"
#include "tests/support/errors.h"
#include "tests/support/pipelines.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;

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

/// With room for each source's shapes and offsets.
std::size_t ragged_bytes_of(const BatchOrError& batch, const Schema& schema) {
  std::size_t bytes = 0;
  for (std::size_t source = 0; source < schema.sources.size(); ++source) {
    if (!schema.sources[source].is_ragged()) continue;
    bytes += 1_KiB;
    for (const Delivered& example : batch.examples) bytes += example.sources[source].bytes().size();
  }
  return bytes;
}

/// Each label is its image's class, and there is a label and a mask for each box that is left.
void expect_own_labels(const Delivered& example, const Schema& schema) {
  std::map<std::string, std::int64_t> boxes;
  for (std::size_t source = 0; source < schema.sources.size(); ++source) {
    const SourceSpec& spec = schema.sources[source];
    const Tensor& value = example.sources[source];
    if (spec.kind == SourceKind::boxes) boxes[spec.name] = value.shape()[0];
    if (boxes.contains(spec.belongs_to)) {
      EXPECT_EQ(value.shape()[0], boxes[spec.belongs_to]) << example.key << ' ' << spec.name;
    }
    if (!spec.name.starts_with("targets")) continue;
    for (const std::int64_t label : value.values<std::int64_t>()) {
      EXPECT_EQ(label, example.key.starts_with("dog") ? 1 : 0) << example.key;
    }
  }
}

class SoakTrial {
 public:
  SoakTrial(SoakData& data, std::uint64_t seed)
      : data_(data),
        random_(seed, "soak", {}),
        forms_(data.forms[one_in(2) ? 0 : pick(1, 2)]),
        plain_(open(forms_[0])) {
    options_ = {.seed = seed, .on_error = static_cast<OnError>(pick(0, 2)), .verify = one_in(8)};
    // After a half turn, a mask's shape does not tell on which pixels it was drawn.
    if (plain_.schema().contains("mask")) pipeline_ = Declare("mask", {.is_upright = true});
    if (!one_in(8)) pipeline_ |= fitting_pipeline();
    if (one_in(3)) pipeline_ |= stalling();
    const std::size_t size = pick(1, 6);
    scheme_ = one_in(4) ? Scheme(SequentialScheme{size}) : ShuffledScheme{size};
    if (one_in(3)) scheme_ = BlockShuffledScheme{size, false, pick(1, 5), pick(1, 3)};
    choose_storage();
  }

  /// What the trial covers, each in a word or two.
  std::vector<std::string> cases() const {
    const Schema& schema = plain_.schema();
    std::vector<std::string> names = {
        schema.contains("boxes")  ? "boxes"
        : schema.contains("mask") ? "masks"
                                  : "classes",
        is_remote(path_) ? path_.substr(0, path_.find(':')) : "local"};
    if (opening_.disk_cache.bytes > 0) names.emplace_back("disk_cache");
    if (to_string(pipeline_).find("views(") != std::string::npos) names.emplace_back("views");
    return names;
  }

  void run() {
    SCOPED_TRACE(fmt::format("{} ({}): {}", path_, fmt::join(cases(), ", "), to_string(pipeline_)));
    make_reference();
    chances_.percent_failing = 0;
    const DataStream stream = stream_of(open(path_, opening_));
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

  Pipeline random_pipeline() {
    const auto chain = [&] {
      const bool crops_by_boxes = plain_.schema().contains("boxes") && one_in(3);
      return crops_by_boxes ? RandomIouCrop() | random_chain(random_) : random_chain(random_);
    };
    if (one_in(3)) return Views({chain(), chain()}, {.counts = {1, static_cast<int>(pick(1, 3))}});
    return one_in(5) ? OneOf({chain(), chain()}) : chain();
  }

  /// Not every transformer can move boxes, and the branches of a choice must give the same types.
  Pipeline fitting_pipeline() {
    for (int tries = 1;; ++tries) {
      try {
        return (DataStream(plain_, SequentialScheme{1}) | random_pipeline()).pipeline();
      } catch (const UsageError&) {
        if (tries == 50) throw;
      }
    }
  }

  void choose_storage() {
    const fs::path& form = forms_[pick(0, forms_.size() - 1)];
    path_ = form;
    opening_.storage = fickle_local_storage(chances_);
    if (one_in(2)) {
      // HTTP has no listing of folders.
      path_ = is_directory(form) || one_in(2) ? FickleServer::s3_url(form)
                                              : data_.server.http_url(form);
      // Another attempt follows a pause, which would make every trial slow.
      opening_.storage = data_.server.storage(one_in(8) ? 2 : 1);
      data_.server.ignores_ranges = one_in(8);
    }
    // The least that it may have, so that the trials push out each other's files.
    if (one_in(3)) opening_.disk_cache = {1_MiB, data_.disk_cache.path()};
    const bool is_list = form.extension() == ".json" || form.extension() == ".csv";
    error_start_ = is_list ? fs::path(path_).parent_path().native() : path_;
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
    Loader loader(stream_of(plain_), {.workers = 1});
    const Schema& schema = loader.stream().schema();
    for (std::size_t epoch = 0; epoch < epochs; ++epoch) {
      std::multiset<std::string> keys;
      for (const BatchOrError& batch : take_batches(loader, loader.stream().batches_per_epoch())) {
        reference_.push_back(batch);
        for (const Delivered& example : batch.examples) {
          keys.insert(example.key);
          expect_own_labels(example, schema);
        }
        most_ragged_bytes_ = std::max(most_ragged_bytes_, ragged_bytes_of(batch, schema));
      }
      if (options_.on_error == OnError::skip) {
        EXPECT_EQ(keys, data_.good_keys);
      }
    }
  }

  /// From barely one batch to ample.
  std::size_t pick_budget(const DataStream& stream) {
    const std::size_t dense = detail::least_budget(*detail::Access::impl(stream));
    return dense + most_ragged_bytes_ + pick(0, std::size_t{1} << pick(0, 22));
  }

  void use_and_drop(const DataStream& stream) {
    const LoaderOptions options{pick(1, 6), pick_budget(stream), one_in(2) ? pick(1, 2_MiB) : 0};
    SCOPED_TRACE(::testing::Message() << options.workers << " workers, a budget of "
                                      << options.memory_budget << ", " << options.cache_bytes);
    chances_.percent_at_hand = static_cast<int>(pick(0, 4) * 25);
    chances_.percent_failing = one_in(2) ? static_cast<int>(pick(1, 10)) : 0;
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
    EXPECT_EQ(chances_.reading, 0);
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
      if (batch.error.find(is_remote(path_) ? " attempt" : ": injected") == std::string::npos) {
        delivered_.emplace_back(place, std::move(batch));
      } else {
        EXPECT_GT(chances_.percent_failing, 0) << batch.error;
        EXPECT_THAT(batch.error, ::testing::StartsWith(error_start_));
      }
      ++place;
    }
  }

  SoakData& data_;
  Chances& chances_ = data_.chances;
  Random random_;
  const std::vector<fs::path>& forms_;
  Dataset plain_;
  StreamOptions options_;
  Scheme scheme_ = SequentialScheme{};
  Pipeline pipeline_;
  std::string path_;
  OpenOptions opening_;
  /// A failed read's error names a file that starts so.
  std::string error_start_;
  /// The epochs' batches, end to end.
  std::vector<BatchOrError> reference_;
  std::size_t most_ragged_bytes_ = 0;
  /// Each with its place in `reference_`.
  std::vector<std::pair<std::size_t, BatchOrError>> delivered_;
  std::atomic<bool> is_dropping_ = false;
  std::atomic<std::size_t> stalled_ = 0;
  std::atomic<std::size_t> released_ = 0;
};

using Soak = RemoteTest;

TEST_F(Soak, TheFourPromisesHoldUnderReadFaultsSeeksAndDrops) {
  constexpr std::uint64_t trials_on_one_data_set = 20;
  const char* asked = secure_getenv("HEADRACE_SOAK_TRIALS");
  const std::uint64_t first = GTEST_FLAG_GET(random_seed);
  const std::uint64_t end =
      first + (asked != nullptr ? std::stoull(asked) : trials_on_one_data_set);
  std::optional<SoakData> data;
  std::map<std::string, int> counts;
  for (std::uint64_t trial = first; trial < end && !HasFailure(); ++trial) {
    SCOPED_TRACE("trial " + std::to_string(trial));
    if (!data || trial % trials_on_one_data_set == 0) data.emplace(trial / trials_on_one_data_set);
    SoakTrial drawn(*data, trial);
    drawn.run();
    for (const std::string& name : drawn.cases()) ++counts[name];
  }
  for (const auto& [name, count] : counts) fmt::print("{} trials with {}\n", count, name);
}

}  // namespace
}  // namespace headrace::testing
