#include "transformers/common/options.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/portable_math.h"
#include "src/image/paint.h"
#include "src/image/shape.h"

namespace headrace::detail {

bool can_hold(DType dtype, double value) {
  return visit_dtype(dtype, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      return !std::isfinite(value) || std::abs(value) <= Limits::max();
    } else if constexpr (is_short_float<T>) {
      return !std::isfinite(value) || std::isfinite(float{T(value)});
    } else if constexpr (std::is_same_v<T, Boolean>) {
      return value == 0 || value == 1;
    } else {
      const double past_largest = std::ldexp(1, Limits::digits);
      const double least = Limits::is_signed ? -past_largest : 0;
      return value == std::trunc(value) && value >= least && value < past_largest;
    }
  });
}

Option sources_option(std::vector<std::string>& which_sources, std::string_view doc) {
  return Option("which_sources", which_sources, doc).printed_last();
}

Option masks_option(std::vector<std::string>& masks) {
  return Option("masks", masks, "More sources that move with the images, and are never blended.")
      .printed_last();
}

Option resample_option(Resample& resample) {
  return {"resample", resample,
          "Pillow's filter. In a resize all but nearest are antialiased, and only a resize takes "
          "lanczos."};
}

Option probability_option(double& probability) {
  return {"probability", probability, "The chance that an image is changed."};
}

double checked_probability(std::string_view step, double probability) {
  return checked_number(step, "probability", probability, {0, 1});
}

Bounds checked_bounds(std::string_view step, std::string_view name, Bounds bounds, Bounds limits) {
  const auto [low, high] = bounds;
  if (limits.low <= low && low <= high && high <= limits.high) return bounds;
  fail<UsageError>("{}: {} must be [low, high] from {} to {}, got [{}, {}]", step, name, limits.low,
                   limits.high, low, high);
}

Bounds checked_positive(std::string_view step, std::string_view name, Bounds bounds) {
  const auto [low, high] = bounds;
  if (0 < low && low <= high && std::isfinite(high)) return bounds;
  fail<UsageError>("{}: {} must be [low, high] above 0, got [{}, {}]", step, name, low, high);
}

Bounds checked_jitter(std::string_view step, std::string_view name, const Jitter& jitter,
                      double neutral, Bounds limits) {
  if (const auto* bounds = std::get_if<Bounds>(&jitter))
    return checked_bounds(step, name, *bounds, limits);
  const double reach =
      checked_number(step, name, std::get<double>(jitter), {0, limits.high - neutral});
  return {std::max(neutral - reach, limits.low), neutral + reach};
}

int checked_odd(std::string_view step, std::string_view name, int number, int largest) {
  if (number > 0 && number <= largest && number % 2 == 1) return number;
  fail<UsageError>("{}: {} must be odd, from 1 to {}, got {}", step, name, largest, number);
}

Resample checked_warp_filter(std::string_view step, Resample filter) {
  if (filter != Resample::lanczos) return filter;
  fail<UsageError>("{}: only a resize can use lanczos; use bicubic", step);
}

std::vector<double> checked_values(std::string_view step, std::string_view name,
                                   std::vector<double> values) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!values.empty() && std::ranges::all_of(values, is_finite)) return values;
  fail<UsageError>("{}: {} must be a finite number, or one for each channel", step, name);
}

void check_fill(std::string_view step, std::span<const double> fill, const SourceSpec& source) {
  for (const double value : fill) {
    if (can_hold(source.dtype, value)) continue;
    fail<UsageError>("{}: cannot fill '{}' with {}", step, to_string(source), value);
  }
  check_per_channel(fill, channels_of(source.shape), fmt::format("{}'s fill", step).c_str());
}

double draw_within(Random& draws, Bounds bounds) {
  return bounds.low + (bounds.high - bounds.low) * draws.uniform();
}

RectangleDraw::RectangleDraw(std::string_view step, Bounds scale, Bounds ratio)
    : scale_(checked_bounds(step, "scale", scale, {0, 1})),
      ratio_(checked_positive(step, "ratio", ratio)),
      log_ratio_{portable::log(ratio.low), portable::log(ratio.high)} {}

RectangleDraw::Sides RectangleDraw::operator()(Random& draws, double area) const {
  const double share = area * draw_within(draws, scale_);
  const double ratio = portable::exp(draw_within(draws, log_ratio_));
  return {std::nearbyint(std::sqrt(share * ratio)), std::nearbyint(std::sqrt(share / ratio))};
}

}  // namespace headrace::detail
