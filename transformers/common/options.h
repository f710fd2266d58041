#pragma once

// The options that several transformers share: their rows in a table, checking them and drawing
// from them. Each check throws a `UsageError` that names `step`.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/schema.h"
#include "headrace/transformers.h"
#include "src/base/core/fail.h"
#include "transformers/common/declaration.h"

namespace headrace::detail {

Option sources_option(
    std::vector<std::string>& which_sources,
    std::string_view doc = "The sources to change; left empty, their kinds decide.");
Option masks_option(std::vector<std::string>& masks);
Option resample_option(Resample& resample);
Option probability_option(double& probability);

double checked_probability(std::string_view step, double probability);

/// Both bounds must be finite, in order and within `limits`.
Bounds checked_bounds(std::string_view step, std::string_view name, Bounds bounds, Bounds limits);

/// Both bounds must be finite, in order and above 0.
Bounds checked_positive(std::string_view step, std::string_view name, Bounds bounds);

/// The bounds of a jitter, which as one number is a reach either way from `neutral`.
Bounds checked_jitter(std::string_view step, std::string_view name, const Jitter& jitter,
                      double neutral, Bounds limits);

/// The number must be within `limits`.
template <typename Number>
Number checked_number(std::string_view step, std::string_view name, Number number, Bounds limits) {
  if (limits.low <= number && number <= limits.high) return number;
  fail<UsageError>("{}: {} must be from {} to {}, got {}", step, name, limits.low, limits.high,
                   number);
}

/// The number must be odd, and from 1 to `largest`.
int checked_odd(std::string_view step, std::string_view name, int number, int largest);

/// For a step that takes any filter but `lanczos`.
Resample checked_warp_filter(std::string_view step, Resample filter);

/// There must be at least one value, and all must be finite.
std::vector<double> checked_values(std::string_view step, std::string_view name,
                                   std::vector<double> values);

/// Whether a value is one of a type, but for a float's rounding.
bool can_hold(DType dtype, double value);

/// Each value must be one of the source's type. Throws `BadImage` if they do not suit its channels.
void check_fill(std::string_view step, std::span<const double> fill, const SourceSpec& source);

double draw_within(Random& draws, Bounds bounds);

/// Draws rectangles as torchvision does: a share of an area, and a ratio of the sides.
class RectangleDraw {
 public:
  /// After this many that do not fit, torchvision gives up.
  static constexpr int tries = 10;

  /// Whole numbers, which may be far too large for the image. The ratio is `first / second`.
  struct Sides {
    double first;
    double second;
  };

  RectangleDraw(std::string_view step, Bounds scale, Bounds ratio);

  Sides operator()(Random& draws, double area) const;

  Bounds ratio() const { return ratio_; }

 private:
  Bounds scale_;
  Bounds ratio_;
  Bounds log_ratio_;
};

}  // namespace headrace::detail
