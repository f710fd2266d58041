#include <algorithm>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/faults.h"
#include "src/stream/step.h"

namespace headrace {
namespace detail {
namespace {

using Function = std::function<Tensor(Tensor, MappingContext&)>;

class MappingStep final : public Step {
 public:
  MappingStep(Function function, const MappingOptions& options)
      : Step(options.name, options.which_sources),
        function_(std::move(function)),
        dtype_(options.dtype),
        shape_(options.shape) {
    if (!function_) fail<UsageError>("{}: the function is empty", name());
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
    MappingContext context{random(call), call.example.stop};
    try {
      return function_(std::move(input), context);
    } catch (...) {
      fail_in_user_code(fmt::format("{}: {}", name(), call.example.origin()));
    }
  }

 private:
  Function function_;
  std::optional<DType> dtype_;
  std::optional<Shape> shape_;
};

}  // namespace
}  // namespace detail

Mapping::Mapping(detail::Function function, const MappingOptions& options)
    : Transformer(std::make_shared<detail::MappingStep>(std::move(function), options)) {}

}  // namespace headrace
