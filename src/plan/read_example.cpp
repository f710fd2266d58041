#include "src/plan/read_example.h"

#include <limits>

#include "headrace/dataset.h"
#include "src/base/core/current.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/plan/cache/records.h"
#include "src/plan/example_plan.h"
#include "src/stream/failure.h"
#include "src/stream/kinds.h"
#include "src/system/files/file_watch.h"
#include "src/system/machine/floating_point.h"
#include "src/system/machine/stopwatch.h"

namespace headrace {
namespace detail {
namespace {

/// Runs a plan without steps on the calling thread.
class OneExample {
 public:
  OneExample(const Reader& reader, std::size_t index) : example_{reader, index, 0, 0, 0, never_} {
    workspace_.timer.begin_task(unused_costs_, first_transformer_stage);
  }

  /// All come into one scratch memory, in which a custom reader keeps the example, so that it asks
  /// its user only once.
  Loaded fetch(std::size_t source) {
    const Current<FileWatch> watching(files_);
    const Record record = example_.reader.fetch_whole(example_.index, source, workspace_.scratch);
    files_.check_reads_before(clock_seconds());
    return {record};
  }

  Example make(const ExamplePlan& plan, std::span<const Loaded> records) {
    plan.draw(example_, records, workspace_.scratch, workspace_.example);
    return plan.make(example_, records, workspace_);
  }

 private:
  std::stop_token never_;
  PlacedExample example_;
  DefaultFloatingPoint as_on_the_workers_;
  Costs unused_costs_;
  FileWatch files_;
  Budget unlimited_{std::numeric_limits<std::size_t>::max()};
  Workspace workspace_{unlimited_};
};

}  // namespace

Tensor read_plain_source(const Reader& reader, std::size_t index, std::size_t source) {
  OneExample example(reader, index);
  const Loaded loaded = example.fetch(source);
  Segment segment(without_kinds(reader.schema()));
  SourceSpec& spec = segment.inputs.sources[source];
  if (is_encoded(loaded.record)) {
    spec = {spec.name, DType::uint8, {3, spec.shape[spec.shape.size() - 2], spec.shape.back()}};
    segment.forms[source] = lossy_rgb;
  }
  const ExamplePlan plan(segment, {{source, spec}}, {.accepts_damage = true}, reader);
  return example.make(plan, {&loaded, 1}).at(spec.name);
}

}  // namespace detail

Example Dataset::operator[](std::size_t index) const {
  if (index >= size()) {
    detail::fail<UsageError>("data set: there is no example {} among the {}", index, size());
  }
  try {
    const detail::Segment segment(schema());
    const detail::ExamplePlan plan(segment, segment.outputs(), {}, *impl_);
    detail::OneExample example(*impl_, index);
    std::vector<detail::Loaded> records;
    for (const detail::PlanInput& input : plan.inputs())
      records.push_back(example.fetch(input.slot));
    return example.make(plan, records);
  } catch (const std::exception&) {
    std::rethrow_exception(detail::current_failure(*impl_, index).error);
  }
}

}  // namespace headrace
