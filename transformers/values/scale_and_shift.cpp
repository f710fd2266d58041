#include <algorithm>
#include <cmath>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class ScaleAndShiftStep final : public PointwiseStep {
 public:
  static OptionTable table(double& scale, double& shift, TransformerOptions& options) {
    return {Option("scale", scale).required(), Option("shift", shift).required(),
            sources_option(options.which_sources)};
  }

  ScaleAndShiftStep(double scale, double shift, const TransformerOptions& options)
      : PointwiseStep("scale_and_shift", options.which_sources), scale_(scale), shift_(shift) {
    if (!std::isfinite(scale) || !std::isfinite(shift)) {
      fail<UsageError>("scale_and_shift: expected finite numbers, got {} and {}", scale, shift);
    }
  }

  SourceSpec output(SourceSpec input) const override {
    input.dtype = DType::float32;
    input.id_count = 0;
    return input;
  }

  Tensor map(const Tensor& input) const override {
    Tensor result = uninitialised_tensor(DType::float32, input.shape());
    visit_dtype(input.dtype(), [&]<typename T>(T) {
      std::ranges::transform(input.values<T>(), result.values<float>().begin(), [&](T value) {
        return static_cast<float>(static_cast<double>(value) * scale_ + shift_);
      });
    });
    return result;
  }

 private:
  double scale_;
  double shift_;
};

}  // namespace

Declaration declare_scale_and_shift() {
  return declare<ScaleAndShiftStep>(
      {.class_name = "ScaleAndShift",
       .group = Group::values,
       .summary = "Gives `value * scale + shift` as float32.",
       .details = "It computes in double and rounds once. On uint8 it costs almost nothing after "
                  "the last crop or resize, because it is done as the batch is written.",
       .example = "scale_and_shift(1/255, 0)"});
}

}  // namespace detail

ScaleAndShift::ScaleAndShift(double scale, double shift, const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::ScaleAndShiftStep>(scale, shift, options)) {}

}  // namespace headrace
