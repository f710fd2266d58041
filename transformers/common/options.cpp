#include "transformers/common/options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/portable_math.h"
#include "src/image/paint.h"
#include "src/image/shape.h"

namespace headrace::detail {
namespace {

constexpr std::array<std::string_view, 3> resample_names = {"nearest", "bilinear", "bicubic"};

}  // namespace

bool can_hold(DType dtype, double value) {
  return visit_dtype(dtype, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      return !std::isfinite(value) || std::abs(value) <= Limits::max();
    } else {
      const double past_largest = std::ldexp(1, Limits::digits);
      const double least = Limits::is_signed ? -past_largest : 0;
      return value == std::trunc(value) && value >= least && value < past_largest;
    }
  });
}

Resample read_resample(Arguments& arguments, Resample usual) {
  return arguments.choice<Resample>("resample", resample_names, usual);
}

Bounds read_bounds(Arguments& arguments, std::string_view name, Bounds usual) {
  return bounds_of(name, arguments.numbers(name, {usual.low, usual.high}));
}

Bounds bounds_of(std::string_view name, std::span<const double> numbers) {
  if (numbers.size() > 2) fail<UsageError>("'{}' must be a number or [low, high]", name);
  return {numbers.front(), numbers.back()};
}

double checked_probability(std::string_view step, double probability) {
  if (probability >= 0 && probability <= 1) return probability;
  fail<UsageError>("{}: probability must be from 0 to 1, got {}", step, probability);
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

ArgumentList::ArgumentList(std::initializer_list<int> required) {
  for (const int number : required) add(number);
}

std::string ArgumentList::text_of(double number) {
  return number_text(number);
}

std::string ArgumentList::text_of(int number) {
  return std::to_string(number);
}

std::string ArgumentList::text_of(bool flag) {
  return flag ? "true" : "false";
}

std::string ArgumentList::text_of(std::string_view word) {
  return std::string(word);
}

std::string ArgumentList::text_of(Resample filter) {
  return std::string(resample_names.at(static_cast<int>(filter)));
}

std::string ArgumentList::text_of(Bounds bounds) {
  return text_of(std::vector{bounds.low, bounds.high});
}

std::string ArgumentList::text_of(const Jitter& jitter) {
  const auto* bounds = std::get_if<Bounds>(&jitter);
  return bounds != nullptr ? text_of(*bounds) : text_of(std::get<double>(jitter));
}

std::string ArgumentList::text_of(const std::vector<double>& numbers) {
  std::string text;
  for (const double number : numbers) text += (text.empty() ? "" : ", ") + number_text(number);
  return numbers.size() == 1 ? text : "[" + text + "]";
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
