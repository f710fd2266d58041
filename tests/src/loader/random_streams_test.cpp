// Random streams, held to a reference that applies each transformer to a whole epoch in turn.
// `--gtest_random_seed=N` gives other streams.

#include <algorithm>
#include <numeric>
#include <thread>

#include <gtest/gtest.h>

#include "src/base/random/distributions.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

struct ModelRow {
  std::int64_t id = 0;
  std::vector<float> values{};
  std::size_t position = 0;

  bool operator==(const ModelRow& other) const { return id == other.id && values == other.values; }
};
using ModelBatch = std::vector<ModelRow>;

void PrintTo(const ModelRow& row, std::ostream* out) {
  *out << row.id << ::testing::PrintToString(row.values);
}

struct ModelEpoch {
  std::uint64_t number = 0;
  std::vector<ModelBatch> batches{};
  std::size_t bad = 0;

  void regroup(std::size_t size, bool drop_last) {
    for (const ModelBatch& batch : std::exchange(batches, {})) {
      for (const ModelRow& row : batch) {
        if (batches.empty() || batches.back().size() == size) batches.emplace_back();
        batches.back().push_back(row);
      }
    }
    if (drop_last && !batches.empty() && batches.back().size() < size) batches.pop_back();
  }
};

/// Images of one line, whose widths vary.
struct Lines final : ExampleReader {
  std::size_t count = 0;
  bool has_bad = false;
  bool has_narrow = false;
  bool waits = false;

  bool is_bad(std::size_t index) const { return has_bad && index % 5 == 3; }

  ModelRow row(std::size_t index, std::size_t position) const {
    std::vector<float> values(has_narrow && index % 4 == 1 ? 1 : index % 3 == 0 ? 4 : 2);
    std::iota(values.begin(), values.end(), static_cast<float>(index));
    return {static_cast<std::int64_t>(index), values, position};
  }

  std::size_t size() const override { return count; }
  bool blocks() const override { return waits; }
  Schema schema() const override {
    return {{{"features", DType::float32, {1, varying}}, {"id", DType::int64}}};
  }
  Example get(std::size_t index, const std::stop_token& /*stop*/) const override {
    if (is_bad(index)) throw DataError("it is bad");
    const std::vector<float> values = row(index, 0).values;
    return {{"features", Tensor(values, {1, std::ssize(values)})}, {"id", scalar(index)}};
  }
};

ModelBatch model_of(const Batch& batch) {
  ModelBatch rows;
  for (const std::string& key : batch.keys()) {
    const std::size_t row = rows.size();
    const Tensor features =
        std::visit([&](auto& all) { return all[row]; }, batch.sources()[0].data);
    const auto values = features.values<float>();
    rows.push_back({batch["id"].values<std::int64_t>()[row], {values.begin(), values.end()}});
    EXPECT_EQ(key, std::to_string(rows.back().id));
  }
  return rows;
}

class RandomStream {
 public:
  explicit RandomStream(std::uint64_t seed) : random_(seed, "random streams", {}) {
    options_.seed = seed;
    choose_source();
    for (std::size_t steps = pick(0, 5); steps > 0; --steps) add_transformer();
  }

  std::string text() const { return to_string(stream_->pipeline()); }

  void check() {
    std::jthread producer;
    if (queue_) producer = std::jthread([this](const std::stop_token& stop) { produce(stop); });
    start_loader();
    std::size_t first = 0;
    for (int loop = 0; loop < 4 && !::testing::Test::HasFailure(); ++loop) {
      if (!queue_) first = go_somewhere();
      const ModelEpoch epoch = expected(queue_ ? 0 : loader_->next_epoch());
      const std::size_t most = pick(0, 1) == 0 ? pick(1, 3) : epoch.batches.size() + 1;
      const std::size_t end = std::min(first + most, epoch.batches.size());
      const std::size_t bad_before = loader_->profile().bad_count;
      std::vector<ModelBatch> batches;
      for (const Batch& batch : *loader_) {
        batches.push_back(model_of(batch));
        if (batches.size() == most) break;
      }
      ASSERT_EQ(batches, std::vector(epoch.batches.begin() + first, epoch.batches.begin() + end));
      const Profile profile = loader_->profile();
      if (!queue_ && first == 0 && batches.size() < most) {
        EXPECT_EQ(profile.bad_count - bad_before, epoch.bad);
      }
      EXPECT_TRUE(profile.peak_bytes <= profile.memory_budget || profile.oversized_count > 0);
      first = end;
      after_last_ = {epoch.number + (end == epoch.batches.size() ? 1 : 0),
                     end == epoch.batches.size() ? 0 : end};
    }
  }

 private:
  enum class Kind { dataset, generator, queue, merge };

  std::size_t pick(std::size_t low, std::size_t high) { return random_.integer(low, high); }

  Scheme scheme(std::size_t size, bool drop_last) const {
    if (is_shuffled_) return ShuffledScheme{size, drop_last};
    return SequentialScheme{size, drop_last};
  }

  void choose_source() {
    kind_ = static_cast<Kind>(pick(0, 5) % 4);
    const bool is_dataset = kind_ == Kind::dataset;
    scheme_ = {pick(1, 5), kind_ != Kind::merge && pick(0, 2) == 0};
    drops_last_ = scheme_.drop_last;
    is_shuffled_ = is_dataset && pick(0, 1) == 0;
    options_.on_error = static_cast<OnError>(pick(0, is_dataset ? 2 : 1));
    if (is_dataset && pick(0, 1) == 0) {
      options_.shard.count = pick(2, 3);
      options_.shard.rank = pick(0, options_.shard.count - 1);
      options_.shard.remainder = static_cast<Remainder>(pick(1, 3));  // `keep` has its own test.
    }
    lines_->count = scheme_.batch_size * options_.shard.count + pick(0, 25);
    lines_->has_bad = is_dataset && options_.on_error != OnError::fail;
    lines_->has_narrow = options_.on_error == OnError::skip;
    lines_->waits = pick(0, 1) == 0;

    if (is_dataset) {
      stream_.emplace(CustomDataset(lines_), scheme(scheme_.batch_size, drops_last_), options_);
    } else if (kind_ == Kind::merge) {
      const DataStream part(CustomDataset(lines_), scheme_);
      stream_ = Merge({part | FilterSources({"features"}), part | FilterSources({"id"})}, options_);
    } else if (kind_ == Kind::queue) {
      queue_.emplace(lines_->schema(), FifoQueueOptions{pick(1, 9)});
      stream_.emplace(*queue_, scheme_, options_);
    } else {
      const auto all = [lines = lines_](GeneratorContext& context) {
        for (std::size_t i = 0; i < lines->count; ++i) context.yield(lines->get(i, {}));
      };
      stream_.emplace(Generator(lines_->schema(), all, {pick(1, 4)}), scheme_, options_);
    }
  }

  void produce(const std::stop_token& stop) const {
    try {
      for (std::size_t i = 0; i < lines_->count; ++i) queue_->enqueue(lines_->get(i, stop), stop);
      queue_->close();
    } catch (const Cancelled&) {
      EXPECT_TRUE(stop.stop_requested());
    }
  }

  /// An epoch before any transformer.
  ModelEpoch dealt(std::uint64_t number) const {
    const std::size_t count = lines_->count;
    Loader orderer({numbers(count), scheme(count, false), {options_.seed}}, {.workers = 1});
    orderer.set_epoch(number);
    const Numbers order = numbers_in(*orderer.begin());
    const auto [rank, ranks, remainder] = options_.shard;
    const std::size_t round = scheme_.batch_size * ranks;
    std::size_t total = count - (scheme_.drop_last ? count % round : 0);
    if (remainder == Remainder::pad) total += ranks - 1;
    if (remainder != Remainder::allow_empty) total -= total % ranks;

    ModelEpoch epoch{number};
    for (std::size_t start = 0; start < total; start += round) {
      std::vector<std::size_t> owners(std::min(round, total - start));
      for (std::size_t i = 0; i < owners.size(); ++i) owners[i] = i % ranks;
      std::ranges::sort(owners);
      ModelBatch& batch = epoch.batches.emplace_back();
      for (std::size_t position = start; position < start + owners.size(); ++position) {
        if (owners[position - start] != rank) continue;
        std::size_t index = order[position % count];
        epoch.bad += lines_->is_bad(index) ? 1 : 0;
        if (lines_->is_bad(index) && options_.on_error == OnError::skip) continue;
        for (std::uint64_t tries = 1; lines_->is_bad(index); ++tries) {
          Random draw(options_.seed, "substitute", {number, position, tries});
          index = order[draw.integer(0, count - 1)];
        }
        batch.push_back(lines_->row(index, position));
      }
    }
    return epoch;
  }

  ModelEpoch expected(std::uint64_t number) const {
    ModelEpoch epoch = dealt(number);
    for (const auto& step : steps_) step(epoch);
    return epoch;
  }

  void add(const Pipeline& real, const std::function<void(ModelEpoch&, ModelBatch&)>& model) {
    stream_ = *stream_ | real;
    steps_.emplace_back([model](ModelEpoch& epoch) {
      for (ModelBatch& batch : epoch.batches) model(epoch, batch);
    });
  }

  void add_regrouping(std::size_t size, bool drop_last) {
    steps_.emplace_back([=](ModelEpoch& epoch) { epoch.regroup(size, drop_last); });
    is_regrouped_ = true;
    drops_last_ = drop_last;
    has_dropped_ |= drop_last;
  }

  /// Filters and skips move ahead of a regrouping, so they are not put where that would show.
  void add_transformer() {
    const bool may_regroup = options_.shard.count == 1;
    const SourceSpec features = stream_->schema()["features"];
    const std::size_t kind = pick(0, 7);
    if (kind == 0) add_draws();
    if (kind == 1 && !(is_regrouped_ && lines_->has_narrow)) add_crop();
    if (kind == 2 && may_regroup && !has_dropped_) add_filter();
    if (kind == 3 && may_regroup) {
      const std::size_t size = pick(1, 7);
      const bool drop_last = size > 1 && pick(0, 2) == 0;
      stream_ = *stream_ | (size == 1 ? Pipeline(Unpack()) : Batching(size, {drop_last}));
      add_regrouping(size, drop_last);
    }
    if (kind == 4 && features.is_ragged()) add_padding();
    if (kind >= 5 && !features.has_fixed_shape() && !is_regrouped_) add_crop();
    if (kind >= 6 && stream_->schema()["features"].has_fixed_shape()) add_mixup();
  }

  void add_draws() {
    const auto draw = [](Tensor line, MappingContext& context) {
      line.values<float>()[0] += static_cast<float>(context.random.integer(0, 9));
      return line;
    };
    add(Mapping(draw, {.which_sources = {"features"}}),
        [seed = options_.seed, occurrence = mappings_++](ModelEpoch& epoch, ModelBatch& batch) {
          for (ModelRow& row : batch) {
            Random random(seed, "mapping", {epoch.number, row.position, occurrence});
            row.values[0] += static_cast<float>(random.integer(0, 9));
          }
        });
  }

  void add_crop() {
    add(CenterCrop(1, 2, {{"features"}}), [](ModelEpoch& epoch, ModelBatch& batch) {
      epoch.bad += std::erase_if(batch, [](const ModelRow& row) { return row.values.size() < 2; });
      for (ModelRow& row : batch) {
        if (row.values.size() == 4) row.values = {row.values[1], row.values[2]};
      }
    });
  }

  void add_filter() {
    const auto passes = [factor = static_cast<int>(pick(2, 4))](float first) {
      return static_cast<int>(first) % factor == 0;
    };
    const std::size_t size = stream_->batch_size();
    add(Filter([=](const Example& it) { return passes(it.at("features").values<float>()[0]); }),
        [=](ModelEpoch& /*epoch*/, ModelBatch& batch) {
          std::erase_if(batch, [&](const ModelRow& row) { return !passes(row.values[0]); });
        });
    add_regrouping(size, drops_last_);
  }

  void add_padding() {
    add(Padding({.value = 7}) | FilterSources({"features", "id"}),
        [](ModelEpoch& /*epoch*/, ModelBatch& batch) {
          std::size_t longest = 0;
          for (const ModelRow& row : batch) longest = std::max(longest, row.values.size());
          for (ModelRow& row : batch) row.values.resize(longest, 7);
        });
  }

  void add_mixup() {
    add(Mixup({.which_sources = {"features"}}),
        [seed = options_.seed, occurrence = mixups_++](ModelEpoch& epoch, ModelBatch& batch) {
          if (batch.size() < 2) return;
          Random random(seed, "mixup", {epoch.number, batch[0].position, occurrence});
          random.uniform();
          const auto kept = static_cast<float>(detail::draw_symmetric_beta(1, random));
          ModelRow before = batch.back();
          for (ModelRow& row : batch) {
            const ModelRow other = std::exchange(before, row);
            for (std::size_t i = 0; i < row.values.size(); ++i) {
              row.values[i] = kept * row.values[i] + (1 - kept) * other.values[i];
            }
          }
        });
  }

  void start_loader() {
    const std::size_t budget = pick(0, 2) == 0 ? 0 : pick(170, 700);
    loader_.emplace(*stream_, LoaderOptions{pick(1, 4), budget * (kind_ == Kind::merge ? 3 : 1),
                                            pick(0, 1) * pick(1, 100'000)});
  }

  /// Seeks, resumes in another loader, or does neither. Returns the next loop's first batch.
  std::size_t go_somewhere() {
    const std::size_t way = pick(0, 2);
    if (way == 0) {
      const std::size_t batch =
          stream_->is_sequential() ? 0 : pick(0, stream_->batches_per_epoch() - 1);
      loader_->set_epoch(pick(0, 3), batch);
      return batch;
    }
    if (way == 1 || stream_->is_sequential()) return 0;
    const std::string state = loader_->state();
    start_loader();
    loader_->restore(state);
    EXPECT_EQ(loader_->next_epoch(), after_last_.first);
    return after_last_.second;
  }

  Random random_;
  Kind kind_ = Kind::dataset;
  std::shared_ptr<Lines> lines_ = std::make_shared<Lines>();
  SequentialScheme scheme_;
  StreamOptions options_;
  bool is_shuffled_ = false;
  bool is_regrouped_ = false;
  /// Whether the latest grouping does, and whether any regrouping did.
  bool drops_last_ = false;
  bool has_dropped_ = false;
  std::uint64_t mappings_ = 0;
  std::uint64_t mixups_ = 0;
  std::vector<std::function<void(ModelEpoch&)>> steps_;
  std::optional<FifoQueue> queue_;
  std::optional<DataStream> stream_;
  std::optional<Loader> loader_;
  /// The epoch and batch after the last one delivered.
  std::pair<std::uint64_t, std::size_t> after_last_;
};

TEST(RandomStreams, GiveWhatAPlainReferenceDoes) {
  constexpr std::uint64_t streams = 40;
  const std::uint64_t first = streams * GTEST_FLAG_GET(random_seed);
  for (std::uint64_t seed = first; seed < first + streams && !HasFailure(); ++seed) {
    RandomStream stream(seed);
    SCOPED_TRACE("stream " + std::to_string(seed) + ": " + stream.text());
    stream.check();
  }
}

}  // namespace
}  // namespace headrace::testing
