#include "src/stream/description.h"

#include <algorithm>

#include "src/base/core/fail.h"

namespace headrace::detail {

StreamDescription::StreamDescription(std::shared_ptr<const Reader> data,
                                     std::shared_ptr<const Ordering> order,
                                     const StreamOptions& chosen)
    : reader(std::move(data)),
      ordering(std::move(order)),
      options(chosen),
      shares(epoch_size(), ordering->grouping(), options.shard) {
  start_from(reader->schema());
  if (ordering->takes_requests()) become_sequential("the requested scheme");
}

Grouping StreamDescription::grouping() const {
  Grouping latest = ordering->grouping();
  for (const Segment& segment : segments) latest = segment.regrouping.value_or(latest);
  return latest;
}

void StreamDescription::become_sequential(std::string_view cause) {
  if (sequential_cause.empty()) sequential_cause = cause;
  if (options.shard.count > 1) require_length("shard", "cannot be sharded");
}

void StreamDescription::require_length(std::string_view operation, std::string_view lacks) const {
  if (sequential_cause.empty()) return;
  fail<UsageError>("{}: {} makes the stream sequential, so it {}", operation, sequential_cause,
                   lacks);
}

void StreamDescription::find_examples(std::uint64_t epoch, std::size_t first_position,
                                      std::span<std::size_t> indices) const {
  const std::size_t size = epoch_size();
  for (std::size_t position = first_position % size; !indices.empty(); position = 0) {
    const std::size_t count = std::min(indices.size(), size - position);
    ordering->fill({reader->size(), options.seed, epoch}, position, indices.first(count));
    indices = indices.subspan(count);
  }
}

}  // namespace headrace::detail
