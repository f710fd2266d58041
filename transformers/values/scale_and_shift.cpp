#include <algorithm>
#include <cmath>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/arguments.h"
#include "src/stream/step.h"

namespace headrace {
namespace detail {
namespace {

class ScaleAndShiftStep final : public PointwiseStep {
 public:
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
  std::vector<std::string> arguments() const override {
    return {number_text(scale_), number_text(shift_)};
  }

  double scale_;
  double shift_;
};

}  // namespace

Transformer build_scale_and_shift(Arguments& arguments) {
  return ScaleAndShift{
      arguments.number("scale"), arguments.number("shift"), {arguments.words("which_sources")}};
}

}  // namespace detail

ScaleAndShift::ScaleAndShift(double scale, double shift, const TransformerOptions& options)
    : Transformer(std::make_shared<detail::ScaleAndShiftStep>(scale, shift, options)) {}

}  // namespace headrace
