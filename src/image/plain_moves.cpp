#include "src/image/plain_moves.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "src/base/core/elements.h"
#include "src/image/padding.h"
#include "src/image/paint.h"
#include "src/image/shape.h"
#include "src/image/warp.h"

namespace headrace::detail {
namespace {

Tensor like(const Tensor& image, Size size) {
  Shape shape = image.shape();
  shape[shape.size() - 2] = size.height;
  shape[shape.size() - 1] = size.width;
  return uninitialised_tensor(image.dtype(), std::move(shape));
}

/// For each output row and column, how many elements into an input plane it takes one.
struct Picks {
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
};

Picks picks_of(const Move& move) {
  std::vector<int> rows(move.output.height);
  std::vector<int> columns(move.output.width);
  std::iota(rows.begin(), rows.end(), move.kept.rows.begin);
  std::iota(columns.begin(), columns.end(), move.kept.columns.begin);
  if (move.kind == Move::Kind::mirror) std::ranges::reverse(columns);
  if (move.kind == Move::Kind::upside_down) std::ranges::reverse(rows);
  if (move.kind == Move::Kind::resample) {
    move.down().nearest_inputs(0, rows);
    move.across().nearest_inputs(0, columns);
  }
  if (move.kind == Move::Kind::pad) {
    PaddedAxis{move.kept.rows, move.mode}.nearest_inputs(0, rows);
    PaddedAxis{move.kept.columns, move.mode}.nearest_inputs(0, columns);
  }
  Picks picks{{rows.begin(), rows.end()}, {columns.begin(), columns.end()}};
  for (std::int64_t& line : move.kind == Move::Kind::transpose ? picks.columns : picks.rows) {
    line *= move.input.width;
  }
  return picks;
}

Tensor pick(const Tensor& image, const Move& move) {
  const Picks picks = picks_of(move);
  Tensor result = like(image, move.output);
  visit_dtype(image.dtype(), [&]<typename T>(T) {
    T* next = result.values<T>().data();
    for (std::int64_t channel = 0; channel < channels_of(image.shape()); ++channel) {
      const T* plane = image.values<T>().data() + channel * move.input.area();
      for (const std::int64_t row : picks.rows) {
        for (const std::int64_t column : picks.columns) *next++ = plane[row + column];
      }
    }
  });
  return result;
}

template <typename T>
T weighted_sum(const T* first, std::int64_t step, std::span<const double> weights) {
  if constexpr (sizeof(T) > 1) {
    double sum = 0;
    for (std::size_t tap = 0; tap < weights.size(); ++tap) sum += first[tap * step] * weights[tap];
    if constexpr (std::is_integral_v<T>) sum = std::clamp(std::round(sum), 0.0, 65535.0);
    return static_cast<T>(sum);
  } else {
    std::int32_t sum = 1 << (weight_bits - 1);
    for (std::size_t tap = 0; tap < weights.size(); ++tap) {
      sum += first[tap * step] * AxisFilter::to_fixed_point(weights[tap]);
    }
    return static_cast<T>(std::clamp(sum >> weight_bits, 0, 255));
  }
}

/// Resamples the one axis in which `size` differs from the image's.
template <typename T>
Tensor interpolate_axis(const Tensor& image, Size size, const Move& move) {
  const Size old = image_size(image.shape());
  if (size == old) return image;
  const bool across = size.height == old.height;
  const int from = across ? old.width : old.height;
  const int to = across ? size.width : size.height;
  const std::int64_t outer = channels_of(image.shape()) * (across ? old.height : 1);
  const std::int64_t inner = across ? 1 : old.width;

  const AxisFilter filter = across ? move.across() : move.down();
  std::vector<double> weights(filter.most_taps());
  Tensor result = like(image, size);
  const T* input = image.values<T>().data();
  T* output = result.values<T>().data();
  for (int place = 0; place < to; ++place) {
    const Range taps = filter.weights_for(place, weights);
    for (std::int64_t line = 0; line < outer; ++line) {
      for (std::int64_t offset = 0; offset < inner; ++offset) {
        const T* first = input + (line * from + taps.begin) * inner + offset;
        output[(line * to + place) * inner + offset] =
            weighted_sum(first, inner, std::span(weights).first(taps.length()));
      }
    }
  }
  return result;
}

/// Across first, rounding to `T` in between, as Pillow does.
template <typename T>
Tensor interpolate(const Tensor& image, const Move& move) {
  const Tensor half = interpolate_axis<T>(image, {move.input.height, move.output.width}, move);
  return interpolate_axis<T>(half, move.output, move);
}

Tensor pad(const Tensor& image, const Move& move) {
  Tensor result = pick(image, move);
  if (move.mode == PadMode::constant) Canvas::of(result).paint_around(move.kept, move.fill);
  return result;
}

Tensor warp(const Tensor& image, const Move& move) {
  Tensor result = like(image, move.output);
  warp_plainly(move, image.bytes().data(), Canvas::of(result));
  return result;
}

Tensor distort(const Tensor& image, const Move& move) {
  Tensor result = like(image, move.output);
  const DistortionField field(move.distortion, move.input);
  field.apply(image.bytes().data(), move.filter, Window::whole(move.output), Canvas::of(result));
  return result;
}

}  // namespace

Tensor move_plainly(const Move& move, const Tensor& image) {
  if (move.kind == Move::Kind::pad) return pad(image, move);
  if (move.kind == Move::Kind::warp) return warp(image, move);
  if (move.kind == Move::Kind::distort) return distort(image, move);
  if (move.kind != Move::Kind::resample || move.filter == Resample::nearest) {
    return pick(image, move);
  }
  if (image.dtype() == DType::float32) return interpolate<float>(image, move);
  if (image.dtype() == DType::float64) return interpolate<double>(image, move);
  if (image.dtype() == DType::uint16) return interpolate<std::uint16_t>(image, move);
  return interpolate<std::uint8_t>(image, move);
}

}  // namespace headrace::detail
