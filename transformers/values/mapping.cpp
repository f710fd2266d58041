#include <algorithm>

#include "headrace/transformers.h"
#include "src/base/core/declared.h"
#include "src/base/core/elements.h"
#include "src/base/core/faults.h"
#include "src/stream/example_operations.h"

namespace headrace {
namespace detail {
namespace {

using Function = std::function<Tensor(Tensor, MappingContext&)>;

template <typename Value>
Value call_user(const Operation& mapping,
                const std::function<Value(Value, MappingContext&)>& function, Value input,
                const PlacedExample& example, std::uint64_t occurrence) {
  // One example may make many calls, such as one for each view.
  if (example.stop.stop_requested()) fail<Cancelled>("{}: it is no longer wanted", mapping.name());
  MappingContext context{draws_for(mapping, example, occurrence), example.stop,
                         example.reader.key(example.index)};
  try {
    return function(std::move(input), context);
  } catch (...) {
    fail_in_user_code(fmt::format("{}: {}", mapping.name(), example.origin()));
  }
}

class MappingStep final : public Step {
 public:
  MappingStep(Function function, const MappingOptions& options)
      : Step(options.name, options.which_sources),
        function_(std::move(function)),
        dtype_(options.dtype),
        shape_(options.shape) {
    if (!function_) fail<UsageError>("{}: the function is empty", name());
    if (!options.adds.empty()) {
      fail<UsageError>("{}: only a function of a whole example can add sources", name());
    }
    if (shape_ && std::ranges::any_of(*shape_, [](std::int64_t axis) { return axis < varying; })) {
      fail<UsageError>("{}: the shape {} has a negative axis", name(), shape_text(*shape_));
    }
  }

  SourceSpec output(SourceSpec input) const override {
    SourceSpec result{input.name, dtype_.value_or(input.dtype), shape_.value_or(input.shape)};
    result.is_channels_last = input.is_channels_last && !shape_;
    return result;
  }

  Tensor apply(Tensor input, const StepCall& call) const override {
    return call_user(*this, function_, std::move(input), call.example, call.occurrence);
  }

 private:
  Function function_;
  std::optional<DType> dtype_;
  std::optional<Shape> shape_;
};

class ExampleMappingStep final : public ExampleStep {
 public:
  ExampleMappingStep(std::function<Example(Example, MappingContext&)> function,
                     const MappingOptions& options)
      : ExampleStep(options.name, options.which_sources), function_(std::move(function)) {
    if (!function_) fail<UsageError>("{}: the function is empty", name());
    if (options.dtype || options.shape) {
      fail<UsageError>("{}: a function of a whole example declares types and shapes in adds",
                       name());
    }
    if (!options.adds.empty()) added_ = checked_schema({options.adds}, name()).sources;
  }

  const std::vector<SourceSpec>& added() const override { return added_; }

  Example apply(Example sources, const PlacedExample& example,
                std::uint64_t occurrence) const override {
    return call_user(*this, function_, std::move(sources), example, occurrence);
  }

 private:
  std::function<Example(Example, MappingContext&)> function_;
  std::vector<SourceSpec> added_;
};

}  // namespace
}  // namespace detail

Mapping::Mapping(ExampleFunction function, const MappingOptions& options)
    : Transformer(std::make_shared<detail::ExampleMappingStep>(std::move(function.call), options)) {
}

Mapping::Mapping(detail::Function function, const MappingOptions& options)
    : Transformer(std::make_shared<detail::MappingStep>(std::move(function), options)) {}

}  // namespace headrace
