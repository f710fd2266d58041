#include "src/loader/batch_layout.h"

#include <algorithm>

#include "src/core/elements.h"
#include "src/core/fail.h"
#include "src/text/sizes.h"

namespace headrace::detail {

BatchLayout::BatchLayout(const StreamDescription& stream) {
  const std::size_t rows = std::min(stream.batch_size(), stream.examples_per_epoch());
  for (const SourceSpec& source : stream.schema.sources) {
    if (source.is_ragged()) {
      slots.push_back({.is_ragged = true});
      has_ragged = true;
      continue;
    }
    const std::size_t offset = (bytes + alignment - 1) / alignment * alignment;
    slots.push_back({.offset = offset, .example_bytes = byte_count(source.dtype, source.shape)});
    bytes = offset + byte_count(source.dtype, with_rows(rows, source.shape));
  }
}

void fail_budget_too_small(std::size_t budget, std::size_t batch_bytes) {
  fail<UsageError>(
      "loader: the memory budget of {} cannot hold one batch, which needs {} bytes ({}); raise the "
      "budget, or make the batches smaller",
      size_text(budget), batch_bytes, size_text(batch_bytes));
}

}  // namespace headrace::detail
