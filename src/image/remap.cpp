#include "src/image/remap.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "src/base/core/portable_math.h"
#include "src/image/padding.h"

namespace headrace::detail {
namespace {

/// OpenCV rounds each place to a 32nd of a pixel, and counts whole pixels in 16 bits.
constexpr int remap_fraction_bits = 5;
constexpr int remap_fractions = 1 << remap_fraction_bits;
constexpr float furthest_remapped_place = 32767;

/// For four taps this is Keys's cubic with a = -3/4. At multiples of 1/32 it is exact.
template <int taps>
constexpr float remap_weight(float distance) {
  if (taps == 2) return 1 - distance;
  if (distance <= 1) return (1.25F * distance - 2.25F) * distance * distance + 1;
  return ((3.75F - 0.75F * distance) * distance - 6) * distance + 3;
}

template <int taps>
constexpr auto remap_weights = [] {
  std::array<std::array<float, taps>, remap_fractions> weights{};
  for (int fraction = 0; fraction < remap_fractions; ++fraction) {
    for (int tap = 0; tap < taps; ++tap) {
      const int steps = (tap - (taps - 1) / 2) * remap_fractions - fraction;
      const float distance = static_cast<float>(std::max(steps, -steps)) / remap_fractions;
      weights[fraction][tap] = remap_weight<taps>(distance);
    }
  }
  return weights;
}();

/// The pixels around a place on one axis, reflected at the image's edges, and their weights.
template <int taps>
struct RemapTaps {
  RemapTaps(float place, int length) {
    place = std::clamp(place, -furthest_remapped_place, furthest_remapped_place);
    const int rounded = portable::nearest_integer(place * remap_fractions);
    const int first = (rounded >> remap_fraction_bits) - (taps - 1) / 2;
    weights = remap_weights<taps>[rounded & (remap_fractions - 1)];
    is_inside = first >= 0 && first + taps <= length;
    const PaddedAxis axis{{0, length}, PadMode::reflect};
    for (int tap = 0; tap < taps; ++tap) {
      pixels[tap] = is_inside ? first + tap : axis.input_of(first + tap);
    }
  }

  std::array<int, taps> pixels;
  std::array<float, taps> weights;
  bool is_inside;
};

/// It adds in OpenCV's order: a cubic that touches no edge row by row, and all else in one run.
template <typename T, int taps>
T remapped_value(const T* image, Size size, float row, float column) {
  using Sum = std::conditional_t<std::is_same_v<T, double>, double, float>;
  const RemapTaps<taps> down(row, size.height);
  const RemapTaps<taps> across(column, size.width);
  const auto add_line = [&](Sum sum, int line) {
    const T* values = image + std::int64_t{down.pixels[line]} * size.width;
    for (int tap = 0; tap < taps; ++tap) {
      sum += values[across.pixels[tap]] * (down.weights[line] * across.weights[tap]);
    }
    return sum;
  };
  const bool adds_by_row = taps == 4 && down.is_inside && across.is_inside;
  Sum sum = 0;
  for (int line = 0; line < taps; ++line) {
    sum = adds_by_row ? sum + add_line(0, line) : add_line(sum, line);
  }
  if constexpr (std::is_integral_v<T>) return std::clamp(portable::nearest_integer(sum), 0, 65535);
  return sum;
}

template <typename T, int taps>
void remap_values(const OpenCv::Remapping& job) {
  const T* image = reinterpret_cast<const T*>(job.image);
  T* output = reinterpret_cast<T*>(job.output);
  for (std::int64_t row = job.window.rows.begin; row < job.window.rows.end; ++row) {
    for (int column = job.window.columns.begin; column < job.window.columns.end; ++column) {
      const std::int64_t pixel = row * job.size.width + column;
      *output++ = remapped_value<T, taps>(image, job.size, job.rows[pixel], job.columns[pixel]);
    }
  }
}

template <typename T>
void remap_values(const OpenCv::Remapping& job) {
  if (job.filter == Resample::bilinear) return remap_values<T, 2>(job);
  remap_values<T, 4>(job);
}

}  // namespace

void remap(const OpenCv::Remapping& job) {
  if (job.filter == Resample::nearest || job.element_bytes == 1) return opencv().remap(job);
  if (job.element_bytes == 2) return remap_values<std::uint16_t>(job);
  if (job.element_bytes == 4) return remap_values<float>(job);
  remap_values<double>(job);
}

}  // namespace headrace::detail
