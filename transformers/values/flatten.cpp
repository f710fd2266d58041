#include <algorithm>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class FlattenStep final : public ReshapeStep {
 public:
  static OptionTable table(TransformerOptions& options) {
    return {sources_option(options.which_sources)};
  }

  explicit FlattenStep(const TransformerOptions& options)
      : ReshapeStep("flatten", options.which_sources) {}

  Shape reshape(const Shape& input) const override {
    if (std::ranges::count(input, varying) > 0) return {varying};
    return {static_cast<std::int64_t>(element_count(input))};
  }
};

}  // namespace

Declaration declare_flatten() {
  return declare<FlattenStep>({.class_name = "Flatten",
                               .group = Group::values,
                               .summary = "Makes each example a vector, in row-major order.",
                               .details = "Nothing that needs an image may follow it.",
                               .example = "center_resized_crop(64, 64) | flatten"});
}

}  // namespace detail

Flatten::Flatten(const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::FlattenStep>(options)) {}

}  // namespace headrace
