#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "headrace/pipeline.h"
#include "headrace/random.h"
#include "headrace/tensor.h"

// Every transformer takes `which_sources`. Left empty, it means all sources but `targets`, and for
// the geometric ones only the images among them: (channel, height, width) or (height, width).

namespace headrace {

struct TransformerOptions {
  std::vector<std::string> which_sources{};
};

/// Pillow's filters; when shrinking, `bilinear` and `bicubic` are antialiased.
enum class Resample { nearest, bilinear, bicubic };

struct MinimumImageDimensionsOptions {
  Resample resample = Resample::nearest;
  std::vector<std::string> which_sources{};
};

/// Enlarges an image, keeping its proportions, until it is at least `height` by `width`.
class MinimumImageDimensions : public Transformer {
 public:
  MinimumImageDimensions(int height, int width, const MinimumImageDimensionsOptions& options = {});
};

struct ResizeOptions {
  Resample resample = Resample::bilinear;
  std::vector<std::string> which_sources{};
};

/// Resamples an image to a size, or so that its shorter side has a length.
class Resize : public Transformer {
 public:
  Resize(int height, int width, const ResizeOptions& options = {});
  explicit Resize(int shorter_side, const ResizeOptions& options = {});
};

/// Cuts out a window; every position that fits is equally likely.
class RandomFixedSizeCrop : public Transformer {
 public:
  RandomFixedSizeCrop(int height, int width, const TransformerOptions& options = {});
};

/// Cuts out the middle of an image.
class CenterCrop : public Transformer {
 public:
  CenterCrop(int height, int width, const TransformerOptions& options = {});
};

/// `horizontal` swaps left and right; `vertical` swaps top and bottom.
enum class FlipDirection { horizontal, vertical };

struct RandomFlipOptions {
  double probability = 0.5;
  FlipDirection direction = FlipDirection::horizontal;
  std::vector<std::string> which_sources{};
};

/// Mirrors an image at random.
class RandomFlip : public Transformer {
 public:
  explicit RandomFlip(const RandomFlipOptions& options = {});
};

/// Gives `value * scale + shift` as float32, computed in double and rounded once.
class ScaleAndShift : public Transformer {
 public:
  ScaleAndShift(double scale, double shift, const TransformerOptions& options = {});
};

/// Converts the elements. To an integer type, fractions are dropped, values out of range become
/// the nearest limit, and NaN becomes 0.
class Cast : public Transformer {
 public:
  explicit Cast(DType dtype, const TransformerOptions& options = {});
};

/// Makes each example a vector, in row-major order.
class Flatten : public Transformer {
 public:
  explicit Flatten(const TransformerOptions& options = {});
};

/// What a `Mapping`'s function may ask about the call.
struct MappingContext {
  /// Draws for this example and epoch; each of the example's sources gets the same ones.
  Random random;
  /// Signals that the result is no longer wanted, so that a slow function can return early.
  std::stop_token stop;
};

struct MappingOptions {
  /// Names the function in errors, and keys its random draws.
  std::string name = "mapping";
  /// The result's type, where it is not the input's.
  std::optional<DType> dtype{};
  /// The result's shape, where it is not the input's; an axis may be `varying`.
  std::optional<Shape> shape{};
  std::vector<std::string> which_sources{};
};

/// Applies your function to each example's tensor, which the function owns and may change.
/// Workers call it concurrently, ahead of the consumer and at times twice for one example, so its
/// result must depend on its arguments alone. What it throws reaches the consumer, nested in a
/// `DataError` that names the example.
class Mapping : public Transformer {
 public:
  explicit Mapping(std::function<Tensor(Tensor, MappingContext&)> function,
                   const MappingOptions& options = {});

  template <std::invocable<Tensor> Function>
  explicit Mapping(Function function, const MappingOptions& options = {})
      : Mapping([function = std::move(function)](
                    Tensor input, MappingContext&) -> Tensor { return function(std::move(input)); },
                options) {}
};

}  // namespace headrace
