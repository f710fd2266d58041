#pragma once

#include <cstddef>
#include <cstdint>

#include "headrace/layers.h"
#include "training/math/activations.h"
#include "training/math/any_device.h"
#include "training/math/matrix.h"

namespace headrace::detail {

/// The shape of an example's values: the channels of each patch in turn. A vector is one patch.
struct Grid {
  std::size_t patches = 1;
  std::size_t channels = 0;

  std::size_t size() const { return patches * channels; }

  /// A line is the values along `axis` at one place on the other axis.
  std::size_t length(DenseAxis axis) const {
    return axis == DenseAxis::channels ? channels : patches;
  }

  std::size_t lines(DenseAxis axis) const {
    return axis == DenseAxis::channels ? patches : channels;
  }

  Grid with_length(DenseAxis axis, std::size_t length) const {
    return axis == DenseAxis::channels ? Grid{patches, length} : Grid{length, channels};
  }
};

/// Cuts an image into squares, row by row. A square's values are in the order of `nn.Unfold`: by
/// channel, then by row, then by column.
struct PatchCut {
  std::uint32_t channels = 1;
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::uint32_t size = 1;
  bool is_channels_last = false;

  Grid grid() const {
    return {std::size_t{height / size} * (width / size), std::size_t{channels} * size * size};
  }

  /// Where the image's value at `place` goes.
  HEADRACE_ANY_DEVICE std::uint32_t place_in_grid(std::uint32_t place) const {
    const std::uint32_t channel = is_channels_last ? place % channels : place / (height * width);
    const std::uint32_t pixel = is_channels_last ? place / channels : place % (height * width);
    const std::uint32_t row = pixel / width;
    const std::uint32_t column = pixel % width;
    const std::uint32_t patch = row / size * (width / size) + column / size;
    return ((patch * channels + channel) * size + row % size) * size + column % size;
  }
};

/// Standardises the channels of each patch of each example, and then scales and shifts them.
struct LayerNorm {
  Grid grid{};
  float epsilon = 0;
  const float* weight = nullptr;
  const float* bias = nullptr;
  /// The forward pass leaves these for the backward one: a row for each patch, and a column for
  /// each example. A scale is one over the standard deviation.
  float* means = nullptr;
  float* scales = nullptr;
};

struct NormGradients {
  GradientPlace input{};
  GradientPlace weight{};
  GradientPlace bias{};
};

/// A dense layer that is applied to each line of a grid.
struct LineLayer {
  ConstMatrix weight{};
  /// May be null.
  const float* bias = nullptr;
};

/// last(activation(hidden(norm(x)))) + x along one axis of a grid, where all but `last` may be
/// missing. It is one operation, so that a line can stay in the cache from beginning to end.
struct AxisMlp {
  /// The input's.
  Grid grid{};
  DenseAxis axis = DenseAxis::channels;
  LayerNorm norm{};
  LineLayer hidden{};
  Activation activation = Activation::none;
  LineLayer last{};
  bool adds_input = false;
  /// `room_to_keep` floats, aligned for any vector. The forward pass leaves two numbers there for
  /// each hidden value, in any layout.
  float* kept = nullptr;

  bool has_norm() const { return norm.weight != nullptr; }
  bool has_hidden() const { return hidden.weight.data != nullptr; }

  /// Enough to pad a line's examples to whole vectors, and all lines to whole panels.
  static std::size_t room_to_keep(std::size_t lines, std::size_t width, std::size_t examples) {
    return (lines * ((examples + 15) / 16 * 16) + 64) * 2 * width;
  }
};

struct LineLayerGradients {
  GradientPlace weight{};
  GradientPlace bias{};
};

struct AxisMlpGradients {
  GradientPlace input{};
  LineLayerGradients norm{};
  LineLayerGradients hidden{};
  LineLayerGradients last{};
};

}  // namespace headrace::detail
