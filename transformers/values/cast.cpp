#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/text/arguments.h"
#include "src/stream/step.h"

namespace headrace {
namespace detail {
namespace {

template <typename To, typename From>
To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  } else if constexpr (std::is_integral_v<To>) {
    if (std::cmp_less(value, Limits::min())) return Limits::min();
    if (std::cmp_greater(value, Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

class CastStep final : public PointwiseStep {
 public:
  CastStep(DType dtype, const TransformerOptions& options)
      : PointwiseStep("cast", options.which_sources), dtype_(dtype) {}

  SourceSpec output(SourceSpec input) const override {
    input.dtype = dtype_;
    if (dtype_ != DType::int64) input.id_count = 0;
    return input;
  }

  Tensor map(const Tensor& input) const override {
    if (input.dtype() == dtype_) return input;
    Tensor result = uninitialised_tensor(dtype_, input.shape());
    visit_dtype(input.dtype(), [&]<typename From>(From) {
      visit_dtype(dtype_, [&]<typename To>(To) {
        const auto values = input.values<From>();
        To* next = result.values<To>().data();
        for (const From value : values) *next++ = saturate<To>(value);
      });
    });
    return result;
  }

 private:
  std::vector<std::string> arguments() const override { return {std::string(to_string(dtype_))}; }

  DType dtype_;
};

}  // namespace

Transformer build_cast(Arguments& arguments) {
  return Cast{arguments.choice<DType>("dtype", dtype_names), {arguments.words("which_sources")}};
}

}  // namespace detail

Cast::Cast(DType dtype, const TransformerOptions& options)
    : Transformer(std::make_shared<detail::CastStep>(dtype, options)) {}

}  // namespace headrace
