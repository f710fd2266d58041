#include "src/loader/batch_layout.h"

#include <new>
#include <stdexcept>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/sizes.h"

namespace headrace::detail {
namespace {

class ExplainedBadAlloc final : public std::bad_alloc {
 public:
  explicit ExplainedBadAlloc(const std::string& message) : message_(message) {}

  const char* what() const noexcept override { return message_.what(); }

 private:
  /// Unlike a string, it is copied without allocating.
  std::runtime_error message_;
};

}  // namespace

BatchLayout::BatchLayout(const StreamDescription& stream) {
  const bool is_fed = stream.feed != nullptr;
  rows = is_fed ? stream.ordering->grouping().batch_size : stream.shares.span({}).rows;
  for (const SourceSpec& source :
       (is_fed ? stream.reader->schema() : stream.segments[0].schema).sources) {
    if (!source.has_fixed_shape()) {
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
      "budget (--memory-budget), or make the batches smaller",
      size_text(budget), batch_bytes, size_text(batch_bytes));
}

void fail_out_of_memory(std::size_t budget, std::size_t batch_bytes) {
  throw ExplainedBadAlloc(
      fmt::format("out of memory for a batch of {}, within a memory budget of {}; make the batches "
                  "or the budget smaller",
                  size_text(batch_bytes), size_text(budget)));
}

}  // namespace headrace::detail
