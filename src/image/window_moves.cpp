#include "src/image/window_moves.h"

#include <algorithm>

#include "src/image/convolve.h"
#include "src/image/padding.h"
#include "src/image/paint.h"
#include "src/image/pick_pixels.h"
#include "src/image/warp.h"
#include "src/image/write_pixels.h"

namespace headrace::detail {
namespace {

/// Each output's input, counted from the first input that the outputs need.
template <typename Axis>
std::span<int> nearest_inputs(const Axis& axis, Range outputs, Scratch& scratch) {
  const auto inputs = scratch.allocate<int>(outputs.length());
  axis.nearest_inputs(outputs.begin, inputs);
  const int first = axis.inputs_for(outputs).begin;
  for (int& input : inputs) input -= first;
  return inputs;
}

Canvas blank_canvas(int channels, Size size, Scratch& scratch) {
  return {scratch.allocate<std::byte>(channels * size.area()).data(), DType::uint8, channels, size};
}

ImageView view_of(const Canvas& canvas) {
  return ImageView::planar(canvas.elements<std::uint8_t>(), canvas.channels, canvas.size);
}

template <typename Axis>
Canvas pick_nearest(const ImageView& image, const Axis& down, const Axis& across,
                    const Window& wanted, Scratch& scratch) {
  const std::span<const int> rows = nearest_inputs(down, wanted.rows, scratch);
  const std::span<const int> columns = nearest_inputs(across, wanted.columns, scratch);
  const Canvas canvas = blank_canvas(image.channels, wanted.size(), scratch);
  pick_pixels(image, rows, columns, canvas.elements<std::uint8_t>());
  return canvas;
}

Taps make_taps(const AxisFilter& filter, Range outputs, Scratch& scratch) {
  const Range inputs = filter.inputs_for(outputs);
  Taps taps;
  taps.outputs = outputs.length();
  for (int output = outputs.begin; output < outputs.end; ++output) {
    taps.count = std::max(taps.count, filter.inputs_for({output, output + 1}).length());
  }
  const std::size_t padded = taps.outputs + convolve_group;
  taps.first = scratch.allocate<int>(padded);
  taps.weights = scratch.allocate<std::int32_t>(padded * taps.count);
  std::ranges::fill(taps.first, 0);
  std::ranges::fill(taps.weights, 0);

  const auto weights = scratch.allocate<double>(taps.count);
  for (int output = 0; output < taps.outputs; ++output) {
    const Range used = filter.weights_for(outputs.begin + output, weights).shifted(-inputs.begin);
    // Near the end the padding goes in front, so that no tap lies outside the input.
    taps.first[output] = std::min(used.begin, inputs.length() - taps.count);
    const auto row = taps.weights.subspan(static_cast<std::size_t>(output) * taps.count);
    std::ranges::transform(weights.first(used.length()),
                           row.begin() + (used.begin - taps.first[output]),
                           AxisFilter::to_fixed_point);
  }
  return taps;
}

ImageView resample(const ImageView& image, const Move& move, Scratch& scratch) {
  const AxisFilter down = move.down();
  const AxisFilter across = move.across();
  if (move.filter == Resample::nearest) {
    return view_of(pick_nearest(image, down, across, move.wanted, scratch));
  }
  return convolve(image, make_taps(across, move.wanted.columns, scratch),
                  make_taps(down, move.wanted.rows, scratch), scratch);
}

ImageView pad_window(const ImageView& image, const Move& move, Scratch& scratch) {
  const Canvas canvas = pick_nearest(image, PaddedAxis{move.kept.rows, move.mode},
                                     {move.kept.columns, move.mode}, move.wanted, scratch);
  if (move.mode == PadMode::constant) canvas.paint_around(move.kept.within(move.wanted), move.fill);
  return view_of(canvas);
}

ImageView warp_window(const ImageView& image, const Move& move, Scratch& scratch) {
  const Canvas canvas = blank_canvas(image.channels, move.wanted.size(), scratch);
  warp_bytes(move, image, canvas, scratch);
  return view_of(canvas);
}

ImageView distort_window(const ImageView& image, const Move& move, Scratch& scratch) {
  const Canvas whole = blank_canvas(image.channels, image.size, scratch);
  write_pixels(image, whole.elements<std::uint8_t>());
  const Canvas canvas = blank_canvas(image.channels, move.wanted.size(), scratch);
  scratch.charge(DistortionField::bytes_per_pixel * image.size.area());
  DistortionField(move.distortion, image.size).apply(whole.data, move.filter, move.wanted, canvas);
  return view_of(canvas);
}

}  // namespace

ImageView make_move(const Move& move, const ImageView& window, Scratch& scratch) {
  switch (move.kind) {
    case Move::Kind::mirror:
      return window.mirrored();
    case Move::Kind::upside_down:
      return window.upside_down();
    case Move::Kind::transpose:
      return window.transposed();
    case Move::Kind::resample:
      return resample(window, move, scratch);
    case Move::Kind::pad:
      return pad_window(window, move, scratch);
    case Move::Kind::warp:
      return warp_window(window, move, scratch);
    case Move::Kind::distort:
      return distort_window(window, move, scratch);
    case Move::Kind::crop:
      break;  // `trace_back` has already narrowed the window.
  }
  return window;
}

}  // namespace headrace::detail
