#include "src/image/window_moves.h"

#include <algorithm>

#include "src/image/axis_filter.h"
#include "src/image/convolve.h"
#include "src/image/write_pixels.h"

namespace headrace::detail {
namespace {

/// Each output's input, counted from the first input that the outputs need.
std::span<int> nearest_inputs(const AxisFilter& filter, Range outputs, Scratch& scratch) {
  const auto inputs = scratch.allocate<int>(outputs.length());
  filter.nearest_inputs(outputs.begin, inputs);
  const int first = filter.inputs_for(outputs).begin;
  for (int& input : inputs) input -= first;
  return inputs;
}

ImageView pick_nearest(const ImageView& image, std::span<const int> rows,
                       std::span<const int> columns, Scratch& scratch) {
  const Size size{static_cast<int>(rows.size()), static_cast<int>(columns.size())};
  const auto output = scratch.allocate<std::uint8_t>(image.channels * size.area());
  const std::ptrdiff_t step = image.column_step;
  std::uint8_t* next = output.data();
  for (int channel = 0; channel < image.channels; ++channel) {
    for (const int row : rows) {
      const std::uint8_t* line = image.at(channel, row, 0);
      for (const int column : columns) *next++ = line[column * step];
    }
  }
  return ImageView::planar(output.data(), image.channels, size);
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

ImageView with_contiguous_rows(const ImageView& image, Scratch& scratch) {
  const bool interleaved = image.channel_step == 1 && image.column_step == image.channels;
  if (interleaved || image.column_step == 1) return image;
  const auto copy = scratch.allocate<std::uint8_t>(image.channels * image.size.area());
  write_pixels(image, copy.data());
  return ImageView::planar(copy.data(), image.channels, image.size);
}

ImageView resample(const ImageView& image, const Move& move, Scratch& scratch) {
  const AxisFilter down(move.input.height, move.output.height, move.filter);
  const AxisFilter across(move.input.width, move.output.width, move.filter);
  if (move.filter == Resample::nearest) {
    return pick_nearest(image, nearest_inputs(down, move.wanted.rows, scratch),
                        nearest_inputs(across, move.wanted.columns, scratch), scratch);
  }
  return convolve(with_contiguous_rows(image, scratch),
                  make_taps(across, move.wanted.columns, scratch),
                  make_taps(down, move.wanted.rows, scratch), scratch);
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
    case Move::Kind::crop:
      break;  // `trace_back` has already narrowed the window.
  }
  return window;
}

}  // namespace headrace::detail
