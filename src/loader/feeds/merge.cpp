#include <algorithm>
#include <numeric>

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/loader/engine.h"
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

BatchContents side_by_side(const std::vector<Batch>& batches, std::size_t rows,
                           const Schema& schema) {
  BatchContents merged{.size = rows, .indices = Access::impl(batches[0])->indices};
  merged.indices.resize(rows);
  for (const Batch& batch : batches) {
    for (const Source& source : batch.sources()) {
      merged.sources.push_back(
          batch.size() == rows ? source : first_rows(source, rows, schema[source.name]));
    }
  }
  return merged;
}

class MergeFeed final : public Feed {
 public:
  explicit MergeFeed(const std::vector<DataStream>& parts)
      : Feed({.name = "merge",
              .restarts = std::ranges::all_of(parts, restarts),
              .inner_loaders = parts.size(),
              .least_share = least_share(parts)},
             merged_schema(parts), Access::impl(parts[0])->reader),
        parts_(parts) {}

  Producer open(const LoaderOptions& options) const override {
    Engines engines;
    for (const DataStream& part : parts_)
      engines.push_back(std::make_shared<Engine>(part, options));
    return [this, engines](const FeedCall& call) { produce(engines, call); };
  }

 private:
  using Engines = std::vector<std::shared_ptr<Engine>>;

  void produce(const Engines& engines, const FeedCall& call) const {
    std::vector<std::uint64_t> loops;
    for (const auto& engine : engines) {
      engine->set_epoch({call.epoch, 0});
      loops.push_back(engine->begin_loop());
    }
    // Queues are asked last, so that they lose no batch to the end of another stream.
    std::vector<std::size_t> turns(parts_.size());
    std::iota(turns.begin(), turns.end(), 0);
    std::ranges::stable_partition(turns, [&](std::size_t part) { return restarts(parts_[part]); });
    while (true) {
      std::vector<Batch> batches;
      for (const std::size_t part : turns) {
        std::optional<Batch> batch = engines[part]->next(loops[part], call.stop);
        if (!batch) return;
        // The queues go in between the others, at their own places.
        batches.insert(batches.begin() + std::min(part, batches.size()), std::move(*batch));
      }
      // A short batch is its stream's last. What follows it is the end, or a generator's error.
      const std::size_t shortest =
          std::ranges::min_element(batches, {}, &Batch::size) - batches.begin();
      const std::size_t rows = batches[shortest].size();
      call.push(side_by_side(batches, rows, reader()->schema()));
      if (rows == call.grouping.batch_size) continue;
      engines[shortest]->next(loops[shortest], call.stop);
      return;
    }
  }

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
