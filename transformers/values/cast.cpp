#include "headrace/transformers.h"
#include "src/base/core/convert.h"
#include "src/base/core/elements.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class CastStep final : public PointwiseStep {
 public:
  static OptionTable table(DType& dtype, TransformerOptions& options) {
    return {Option("dtype", dtype).required(), sources_option(options.which_sources)};
  }

  CastStep(DType dtype, const TransformerOptions& options)
      : PointwiseStep("cast", options.which_sources), dtype_(dtype) {}

  Effect effect() const override { return Effect::keeps_values; }

  SourceSpec output(SourceSpec input) const override {
    input.dtype = dtype_;
    if (dtype_ != DType::int64) input.id_count = 0;
    return input;
  }

  Tensor map(const Tensor& input) const override { return converted(input, dtype_); }

 private:
  DType dtype_;
};

}  // namespace

Declaration declare_cast() {
  return declare<CastStep>(
      {.class_name = "Cast",
       .group = Group::values,
       .summary = "Converts the elements to another type.",
       .details = "The types are uint8 to uint64, int8 to int64, float16, bfloat16, float32, "
                  "float64 and bool. To a float, a value is rounded once to the nearest, and a tie "
                  "to the even one. To an integer, fractions are dropped, values out of range "
                  "become the nearest limit, and NaN becomes 0. To bool, all but 0 is true.",
       .example = "scale_and_shift(1/255, 0) | cast(float16)"});
}

}  // namespace detail

Cast::Cast(DType dtype, const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::CastStep>(dtype, options)) {}

}  // namespace headrace
