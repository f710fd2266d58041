#include "src/plan/read_example.h"

#include <limits>

#include "headrace/dataset.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/plan/source_plan.h"
#include "src/stream/failure.h"
#include "src/system/machine/floating_point.h"

namespace headrace {
namespace detail {
namespace {

/// Reads the sources of one example. They share a scratch memory, in which a custom reader keeps
/// the example, so that it asks its user only once.
class ExampleSources {
 public:
  ExampleSources(const Reader& reader, std::size_t index) : reader_(reader), index_(index) {
    workspace_.laps.begin_task(unused_costs_, first_transformer_stage);
  }

  Tensor read(std::size_t source) {
    const SourceSpec& spec = reader_.schema().sources[source];
    const auto whole = [](Size size, int /*orientation*/) { return Window::whole(size); };
    const Record record =
        reader_.fetch(index_, source, {workspace_.scratch, Fetch::Waiting::allowed, whole});
    Tensor values;
    const auto destination = [&](const Shape& shape) {
      values = uninitialised_tensor(spec.dtype, shape);
      return values.bytes().data();
    };
    const std::stop_token never;
    SourcePlan(spec, {}).run(record, {reader_, index_, 0, 0, 0, never}, workspace_, destination);
    return values;
  }

 private:
  const Reader& reader_;
  std::size_t index_;
  DefaultFloatingPoint as_on_the_workers_;
  Costs unused_costs_;
  Budget unlimited_{std::numeric_limits<std::size_t>::max()};
  Workspace workspace_{unlimited_};
};

}  // namespace

Tensor read_source(const Reader& reader, std::size_t index, std::size_t source) {
  return ExampleSources(reader, index).read(source);
}

}  // namespace detail

Example Dataset::operator[](std::size_t index) const {
  if (index >= size()) {
    detail::fail<UsageError>("data set: there is no example {} among the {}", index, size());
  }
  try {
    detail::ExampleSources sources(*impl_, index);
    Example example;
    for (std::size_t source = 0; source < schema().sources.size(); ++source) {
      example.emplace(schema().sources[source].name, sources.read(source));
    }
    return example;
  } catch (const std::exception&) {
    std::rethrow_exception(detail::current_failure(*impl_, index).error);
  }
}

}  // namespace headrace
