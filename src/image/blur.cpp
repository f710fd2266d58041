// A row at a time: down the columns and then along the row, rounding only at the end.

#include "src/image/blur.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "src/base/core/elements.h"
#include "src/base/core/portable_math.h"
#include "src/image/padding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/blur.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lines are summed in whole steps of this many values.
constexpr int line_step = 32;

/// From the centre outwards, without those too small to show in a `Real`.
template <typename Real>
std::vector<Real> gaussian_weights(int radius, double sigma) {
  std::vector<double> weights{1};
  double sum = 1;
  for (int distance = 1; distance <= radius; ++distance) {
    const double weight = portable::exp(-0.5 * (distance / sigma) * (distance / sigma));
    if (weight < std::numeric_limits<Real>::epsilon() / 16) break;
    weights.push_back(weight);
    sum += 2 * weight;
  }
  for (double& weight : weights) weight /= sum;
  return {weights.begin(), weights.end()};
}

/// Sums the lines either way from `centre[0]`, by their weights.
template <typename Real>
void sum_lines(std::span<const Real> weights, const Real* const* centre, int length, Real* sums) {
  const hn::CappedTag<Real, line_step / 2> reals;
  const auto lanes = static_cast<int>(hn::Lanes(reals));
  for (int first = 0; first < length; first += 2 * lanes) {
    const int second = first + lanes;
    auto one = hn::Mul(hn::Set(reals, weights[0]), hn::LoadU(reals, centre[0] + first));
    auto other = hn::Mul(hn::Set(reals, weights[0]), hn::LoadU(reals, centre[0] + second));
    for (std::ptrdiff_t distance = 1; distance < std::ssize(weights); ++distance) {
      const auto term = [&](int at) HWY_ATTR {
        const auto before = hn::LoadU(reals, centre[-distance] + at);
        const auto after = hn::LoadU(reals, centre[distance] + at);
        return hn::Mul(hn::Set(reals, weights[distance]), hn::Add(before, after));
      };
      one = hn::Add(one, term(first));
      other = hn::Add(other, term(second));
    }
    hn::StoreU(one, reals, sums + first);
    hn::StoreU(other, reals, sums + second);
  }
}

template <typename From, typename To>
void convert_line(const From* HWY_RESTRICT from, int length, To* HWY_RESTRICT to) {
  for (int i = 0; i < length; ++i) {
    if constexpr (std::is_integral_v<To>) {
      to[i] = static_cast<int>(from[i] + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
    } else {
      to[i] = from[i];
    }
  }
}

template <typename T, typename Real>
void blur(const Canvas& image, int most_radius, double sigma) {
  const std::vector<Real> weights = gaussian_weights<Real>(most_radius, sigma);
  const int radius = std::ssize(weights) - 1;
  const auto [height, width] = image.size;
  const std::int64_t length = (width + line_step - 1) / line_step * line_step;
  // The rows around the one at hand as they were, each in the place of one that has been passed.
  const int kept_rows = std::min(2 * radius + 1, height);
  Tensor kept(sizeof(Real) == 4 ? DType::float32 : DType::float64, {kept_rows + 1, length});
  Real* const sums = kept.values<Real>().data();
  const auto place_of = [&](int row) { return sums + (1 + row % kept_rows) * length; };

  std::vector<Real> padded(length + 2 * radius);
  Real* const line = padded.data() + radius;
  std::vector<const Real*> down;
  std::vector<const Real*> across;
  std::vector<int> beyond;
  const PaddedAxis rows{{0, height}, PadMode::reflect};
  const PaddedAxis columns{{0, width}, PadMode::reflect};
  for (int row = -radius; row < height + radius; ++row)
    down.push_back(place_of(rows.input_of(row)));
  for (int distance = -radius; distance <= radius; ++distance) {
    across.push_back(line + distance);
    beyond.push_back(columns.input_of(distance > 0 ? width - 1 + distance : distance));
  }

  for (int channel = 0; channel < image.channels; ++channel) {
    T* const plane = image.elements<T>() + channel * image.size.area();
    for (int row = 0, next = 0; row < height; ++row) {
      for (; next < std::min(row + radius + 1, height); ++next) {
        convert_line(plane + std::int64_t{next} * width, width, place_of(next));
      }
      sum_lines<Real>(weights, &down[radius + row], width, line);
      for (int distance = 1; distance <= radius; ++distance) {
        line[-distance] = line[beyond[radius - distance]];
        line[width - 1 + distance] = line[beyond[radius + distance]];
      }
      sum_lines<Real>(weights, &across[radius], width, sums);
      convert_line(sums, width, plane + std::int64_t{row} * width);
    }
  }
}

}  // namespace

void gaussian_blur(const Canvas& image, int radius, double sigma) {
  if (image.dtype == DType::uint8) return blur<std::uint8_t, float>(image, radius, sigma);
  if (image.dtype == DType::float32) return blur<float, float>(image, radius, sigma);
  blur<double, double>(image, radius, sigma);
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(gaussian_blur);

void gaussian_blur(const Canvas& image, int radius, double sigma) {
  HWY_DYNAMIC_DISPATCH(gaussian_blur)(image, radius, sigma);
}

}  // namespace headrace::detail
#endif
