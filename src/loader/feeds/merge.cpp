#include <algorithm>
#include <deque>
#include <numeric>

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/loader/engine.h"
#include "src/loader/feeds/kept_rows.h"
#include "src/stream/feed.h"

namespace headrace {
namespace detail {
namespace {

Schema merged_schema(const std::vector<DataStream>& parts) {
  Schema schema;
  for (const DataStream& part : parts) {
    if (part.batch_size() != parts[0].batch_size()) {
      fail<UsageError>("merge: one stream has batches of {}, and another of {}",
                       parts[0].batch_size(), part.batch_size());
    }
    if (Access::impl(part)->options.on_error != OnError::fail) {
      fail<UsageError>("merge: a stream that skips or substitutes would fall out of step");
    }
    for (const SourceSpec& spec : part.schema().sources) {
      if (schema.contains(spec.name)) {
        fail<UsageError>("merge: two streams have a source '{}'; rename one, or filter it out",
                         spec.name);
      }
      schema.sources.push_back(spec);
    }
    if (part.schema().contains("targets")) schema.classes = part.schema().classes;
  }
  return schema;
}

bool restarts(const DataStream& part) {
  const std::shared_ptr<const Feed>& feed = Access::impl(part)->feed;
  return feed == nullptr || feed->traits().restarts;
}

std::size_t least_share(const std::vector<DataStream>& parts) {
  std::size_t bytes = 0;
  for (const DataStream& part : parts) bytes = std::max(bytes, least_budget(*Access::impl(part)));
  return bytes;
}

Source first_rows(const Source& source, std::size_t count, const SourceSpec& spec) {
  std::vector<ArrayRecord> rows(count);
  for (std::size_t row = 0; row < count; ++row) rows[row] = row_of(source, row);
  return gather(spec, rows);
}

BatchContents side_by_side(const std::vector<WorkingBatch>& batches, std::size_t rows,
                           const Schema& schema) {
  BatchContents merged{.size = rows, .indices = batches[0].contents.indices};
  merged.indices.resize(rows);
  for (const WorkingBatch& batch : batches) {
    for (const Source& source : batch.contents.sources) {
      merged.sources.push_back(
          batch.contents.size == rows ? source : first_rows(source, rows, schema[source.name]));
    }
  }
  return merged;
}

/// One of the merged streams, in a loader of its own. A queue's examples are not forgotten when
/// that loader gives them, but when the merge's consumer has had them.
class MergedStream {
 public:
  MergedStream(const DataStream& stream, const LoaderOptions& options, std::size_t loaders)
      : engine_(stream, options, loaders), has_queue_(!restarts(stream)) {}

  bool has_queue() const { return has_queue_; }

  void begin(std::uint64_t epoch) {
    engine_.set_epoch({epoch, 0});
    engine_.begin_loop();
    used_ = 0;
  }

  std::optional<WorkingBatch> next(const std::stop_token& stop) {
    try {
      return engine_.next_working_batch(stop);
    } catch (...) {
      // A consumer that goes on past the error is done with its batch, which would only fail again.
      if (has_queue_) own_positions_.add({{used_, engine_.feeder().taken()}});
      throw;
    }
  }

  /// The batch's first rows are the merge's next.
  void use(const WorkingBatch& batch, std::size_t rows) {
    if (!has_queue_) return;
    std::vector<Positions> own(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      own[row] = {used_, batch.positions[row] + 1};
      used_ = own[row].end;
    }
    own_positions_.add(std::move(own));
  }

  void forget(Positions merged) {
    for (const Positions own : own_positions_.take(merged)) engine_.feeder().forget(own);
  }

  void give_back() {
    if (!has_queue_) return;
    engine_.stop_feed();
    own_positions_.end_epoch();
  }

 private:
  Engine engine_;
  bool has_queue_;
  /// For each of the merge's examples: its own, and those that were filtered out just before it.
  KeptRows<Positions> own_positions_;
  std::size_t used_ = 0;
};

class MergeProducer final : public Producer {
 public:
  MergeProducer(const std::vector<DataStream>& parts, const Schema& schema,
                const LoaderOptions& options)
      : schema_(schema), turns_(parts.size()) {
    for (const DataStream& part : parts) parts_.emplace_back(part, options, parts.size() + 1);
    // Queues are asked last, so that the end of another stream does not wait for their producers.
    std::iota(turns_.begin(), turns_.end(), 0);
    std::ranges::stable_partition(turns_,
                                  [&](std::size_t part) { return !parts_[part].has_queue(); });
  }

  void produce(const FeedCall& call) override {
    for (MergedStream& part : parts_) part.begin(call.epoch);
    while (true) {
      std::vector<WorkingBatch> batches(parts_.size());
      for (const std::size_t part : turns_) {
        std::optional<WorkingBatch> batch = parts_[part].next(call.stop);
        if (!batch) return;
        batches[part] = std::move(*batch);
      }
      const auto size = [](const WorkingBatch& batch) { return batch.contents.size; };
      const std::size_t shortest = std::ranges::min_element(batches, {}, size) - batches.begin();
      const std::size_t rows = size(batches[shortest]);
      for (const std::size_t part : turns_) parts_[part].use(batches[part], rows);
      call.push(side_by_side(batches, rows, schema_));
      if (rows == call.grouping.batch_size) continue;
      // A short batch is its stream's last. What follows it is the end, or a generator's error.
      parts_[shortest].next(call.stop);
      return;
    }
  }

  void forget(Positions positions) override {
    for (MergedStream& part : parts_) part.forget(positions);
  }

  void give_back() override {
    for (MergedStream& part : parts_) part.give_back();
  }

 private:
  const Schema& schema_;
  std::deque<MergedStream> parts_;
  std::vector<std::size_t> turns_;
};

class MergeFeed final : public Feed {
 public:
  explicit MergeFeed(const std::vector<DataStream>& parts)
      : Feed({.name = "merge",
              .restarts = std::ranges::all_of(parts, restarts),
              .inner_loaders = parts.size(),
              .least_share = least_share(parts)},
             merged_schema(parts), Access::impl(parts[0])->reader),
        parts_(parts) {}

  std::unique_ptr<Producer> open(const LoaderOptions& options) const override {
    return std::make_unique<MergeProducer>(parts_, reader()->schema(), options);
  }

 private:
  std::vector<DataStream> parts_;
};

std::shared_ptr<const StreamDescription> describe_merge(const std::vector<DataStream>& parts,
                                                        const StreamOptions& options) {
  if (parts.empty()) fail<UsageError>("merge: it needs at least one stream");
  const auto merged = std::make_shared<StreamDescription>(
      *describe_feed(std::make_shared<MergeFeed>(parts), {parts[0].batch_size()}, options));
  // Its sources are as the parts' pipelines left them, and not as data is stored.
  merged->schema = merged->reader->schema();
  merged->segments = {Segment(merged->schema)};
  for (const DataStream& part : parts) {
    merged->segments[0].take_histories_from(Access::impl(part)->segments.back());
  }
  return merged;
}

}  // namespace
}  // namespace detail

Merge::Merge(const std::vector<DataStream>& streams, const StreamOptions& options)
    : DataStream(detail::describe_merge(streams, options)) {}

}  // namespace headrace
