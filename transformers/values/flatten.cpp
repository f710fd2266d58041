#include <algorithm>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/text/arguments.h"
#include "src/stream/step.h"

namespace headrace {
namespace detail {
namespace {

class FlattenStep final : public ReshapeStep {
 public:
  explicit FlattenStep(const TransformerOptions& options)
      : ReshapeStep("flatten", options.which_sources) {}

  Shape reshape(const Shape& input) const override {
    if (std::ranges::count(input, varying) > 0) return {varying};
    return {static_cast<std::int64_t>(element_count(input))};
  }
};

}  // namespace

Transformer build_flatten(Arguments& arguments) {
  return Flatten({arguments.words("which_sources")});
}

}  // namespace detail

Flatten::Flatten(const TransformerOptions& options)
    : Transformer(std::make_shared<detail::FlattenStep>(options)) {}

}  // namespace headrace
