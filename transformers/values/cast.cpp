#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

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
  static OptionTable table(DType& dtype, TransformerOptions& options) {
    return {Option("dtype", dtype).required(), sources_option(options.which_sources)};
  }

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
  DType dtype_;
};

}  // namespace

Declaration declare_cast() {
  return declare<CastStep>("Cast",
                           "Converts the elements. To an integer type, fractions are dropped, "
                           "values out of range become the nearest limit, and NaN becomes 0.");
}

}  // namespace detail

Cast::Cast(DType dtype, const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::CastStep>(dtype, options)) {}

}  // namespace headrace
