#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <numbers>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "headrace/example.h"
#include "headrace/pipeline.h"
#include "headrace/random.h"
#include "headrace/schema.h"
#include "headrace/tensor.h"

// Every transformer takes `which_sources`. Left empty, it goes by each source's kind: geometry and
// color change the images, and the transformers of values change `features` too. Masks, depth,
// boxes and points follow their image's geometry. `masks` names more sources that are masks.
//
// `headrace transformers NAME` prints the whole rule of each, with an example.

namespace headrace {

struct TransformerOptions {
  std::vector<std::string> which_sources{};
};

/// A number is drawn from `low` to `high`; where they are equal, it is fixed.
struct Bounds {
  double low = 0;
  double high = 0;

  friend bool operator==(const Bounds& left, const Bounds& right) = default;
};

/// Pillow's filters. In a resize all but `nearest` are antialiased; only a resize takes `lanczos`.
enum class Resample { nearest, bilinear, bicubic, lanczos };

struct MinimumImageDimensionsOptions {
  Resample resample = Resample::nearest;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Enlarges an image, keeping its proportions, until it is at least `height` by `width`.
class MinimumImageDimensions : public Transformer {
 public:
  MinimumImageDimensions(int height, int width, const MinimumImageDimensionsOptions& options = {});
};

struct ResizeOptions {
  Resample resample = Resample::bilinear;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
  /// Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is still no smaller than the result.
  /// This is faster, and changes the pixels slightly. The transformer must be the source's first.
  bool reduced_decode = false;
};

/// Resamples an image to a size, or so that its shorter side has a length.
class Resize : public Transformer {
 public:
  Resize(int height, int width, const ResizeOptions& options = {});
  explicit Resize(int shorter_side, const ResizeOptions& options = {});
};

struct CropOptions {
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Cuts out a window; every position that fits is equally likely.
class RandomFixedSizeCrop : public Transformer {
 public:
  RandomFixedSizeCrop(int height, int width, const CropOptions& options = {});
};

/// Cuts out the middle of an image.
class CenterCrop : public Transformer {
 public:
  CenterCrop(int height, int width, const CropOptions& options = {});
};

struct RandomResizedCropOptions {
  /// The window's share of the image's area.
  Bounds scale{0.08, 1};
  /// The window's width over its height; its logarithm is drawn uniformly.
  Bounds ratio{3.0 / 4, 4.0 / 3};
  Resample resample = Resample::bilinear;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
  /// Decodes a JPEG at a smaller scale, as `ResizeOptions::reduced_decode` explains.
  bool reduced_decode = false;
};

/// Cuts out a window of random size, shape and place, as torchvision does, and resamples it.
class RandomResizedCrop : public Transformer {
 public:
  RandomResizedCrop(int height, int width, const RandomResizedCropOptions& options = {});
};

/// Cuts out the largest centred window with the result's proportions, and resamples it.
class CenterResizedCrop : public Transformer {
 public:
  CenterResizedCrop(int height, int width, const ResizeOptions& options = {});
};

/// `horizontal` swaps left and right; `vertical` swaps top and bottom.
enum class FlipDirection { horizontal, vertical };

struct RandomFlipOptions {
  double probability = 0.5;
  FlipDirection direction = FlipDirection::horizontal;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Mirrors an image at random.
class RandomFlip : public Transformer {
 public:
  explicit RandomFlip(const RandomFlipOptions& options = {});
};

/// As in `numpy.pad`: `reflect` mirrors about the edge pixel, and `symmetric` repeats it.
enum class PadMode { constant, edge, reflect, symmetric };

struct PadOptions {
  PadMode mode = PadMode::constant;
  /// For `constant`: one value, or one for each channel.
  std::vector<double> fill{0};
  /// The value of the margins in masks, such as the class that the loss ignores.
  double mask_fill = 0;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Adds margins around an image.
class Pad : public Transformer {
 public:
  explicit Pad(int margin, const PadOptions& options = {});
  Pad(int vertical, int horizontal, const PadOptions& options = {});
  Pad(int top, int bottom, int left, int right, const PadOptions& options = {});
};

struct Random2DRotationOptions {
  /// In radians, as in Fuel, and anticlockwise.
  double maximum_rotation = std::numbers::pi;
  Resample resample = Resample::nearest;
  /// The smallest angle; by default `-maximum_rotation`.
  std::optional<double> minimum_rotation{};
  /// For the corners that are left bare: one value, or one for each channel.
  std::vector<double> fill{0};
  /// The value of bare pixels in masks, such as the class that the loss ignores.
  double mask_fill = 0;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Turns an image about its centre by a random angle, and keeps its size.
class Random2DRotation : public Transformer {
 public:
  explicit Random2DRotation(const Random2DRotationOptions& options = {});
};

/// How far from no change a draw may go either way, or its bounds.
using Jitter = std::variant<double, Bounds>;

struct ColorJitterOptions {
  /// Factors; 1 changes nothing.
  Jitter brightness = 0.0;
  Jitter contrast = 0.0;
  Jitter saturation = 0.0;
  /// A share of the color circle, from -0.5 to 0.5.
  Jitter hue = 0.0;
  double probability = 1;
  std::vector<std::string> which_sources{};
};

/// Changes a uint8 image's brightness, contrast, saturation and hue, in a random order.
class ColorJitter : public Transformer {
 public:
  explicit ColorJitter(const ColorJitterOptions& options);
};

struct GrayscaleOptions {
  /// The result has 1 channel, or 3 that are equal. By default 1, or 3 with a probability below 1.
  std::optional<int> channels{};
  double probability = 1;
  std::vector<std::string> which_sources{};
};

/// Replaces an RGB image by its luma.
class Grayscale : public Transformer {
 public:
  explicit Grayscale(const GrayscaleOptions& options = {});
};

struct GaussianBlurOptions {
  /// The standard deviation, in pixels.
  Bounds sigma{0.1, 2};
  double probability = 1;
  std::vector<std::string> which_sources{};
};

/// Blurs an image with a square kernel whose side is odd, reflecting it at the edges.
class GaussianBlur : public Transformer {
 public:
  explicit GaussianBlur(int kernel_size, const GaussianBlurOptions& options = {});
};

struct RandomErasingOptions {
  double probability = 0.5;
  /// The rectangle's share of the image's area.
  Bounds scale{0.02, 0.33};
  /// The rectangle's height over its width; the logarithm is drawn uniformly.
  Bounds ratio{0.3, 3.3};
  /// One value, or one for each channel.
  std::vector<double> fill{0};
  /// Instead of `fill`: standard normal values for floats, and uniform ones for uint8.
  bool noise = false;
  std::vector<std::string> which_sources{};
};

/// Overwrites a rectangle of random size, shape and place, as torchvision does.
class RandomErasing : public Transformer {
 public:
  explicit RandomErasing(const RandomErasingOptions& options = {});
};

/// Gives `value * scale + shift` as float32, computed in double and rounded once.
class ScaleAndShift : public Transformer {
 public:
  ScaleAndShift(double scale, double shift, const TransformerOptions& options = {});
};

/// Gives `(value - mean) / std` as float32, computed in double and rounded once. Each list has one
/// number, or one for each channel.
class Normalize : public Transformer {
 public:
  /// One for `fit`, which finds each channel's mean and deviation.
  explicit Normalize(const TransformerOptions& options = {});
  Normalize(const std::vector<double>& mean, const std::vector<double>& std,
            const TransformerOptions& options = {});
};

/// Converts the elements. To an integer type, fractions are dropped, values out of range become
/// the nearest limit, and NaN becomes 0. To a float, values are rounded to the nearest, and a tie
/// to the even one. To bool, all but 0 is true.
class Cast : public Transformer {
 public:
  explicit Cast(DType dtype, const TransformerOptions& options = {});
};

/// Makes each example a vector, in row-major order.
class Flatten : public Transformer {
 public:
  explicit Flatten(const TransformerOptions& options = {});
};

/// Makes an image (height, width, channel). Nothing that needs an image may follow it.
class ChannelsLast : public Transformer {
 public:
  explicit ChannelsLast(const TransformerOptions& options = {});
};

/// Makes an image (channel, height, width). One that is stored with its channels last gets this
/// without asking, before the first transformer on one example that needs it.
class ChannelsFirst : public Transformer {
 public:
  explicit ChannelsFirst(const TransformerOptions& options = {});
};

/// Writes boxes in another format. It changes all boxes by default.
class ConvertBoxes : public Transformer {
 public:
  explicit ConvertBoxes(BoxFormat box_format, const TransformerOptions& options = {});
};

/// Makes each class number a float32 vector of zeros with a one at that place, along a new last
/// axis. Unlike the other transformers, it changes `targets`, or else the only label, by default.
class OneHot : public Transformer {
 public:
  explicit OneHot(int classes, const TransformerOptions& options = {});
};

/// What a `Mapping`'s function may ask about the call.
struct MappingContext {
  /// Draws for this example and epoch; each of the example's sources gets the same ones.
  Random random;
  /// Signals that the result is no longer wanted, so that a slow function can return early.
  std::stop_token stop;
  /// The example's path within its data set, or its row number.
  std::string key{};
};

struct MappingOptions {
  /// Names the function in errors, and keys its random draws.
  std::string name = "mapping";
  /// The result's type, where it is not the input's.
  std::optional<DType> dtype{};
  /// The result's shape, where it is not the input's; an axis may be `varying`.
  std::optional<Shape> shape{};
  /// For a function of a whole example, left empty: all sources.
  std::vector<std::string> which_sources{};
  /// For a function of a whole example: the sources that it adds, or gives another type or shape.
  std::vector<SourceSpec> adds{};
};

/// Applies your function to each example's tensor, which the function owns and may change.
/// Workers call it concurrently, ahead of the consumer and at times twice for one example, so its
/// result must depend on its arguments alone. What it throws reaches the consumer, nested in a
/// `DataError` that names the example.
///
/// A function that takes an `Example` gets all of `which_sources` at once. It returns those that it
/// changes or adds, and may leave out the others.
class Mapping : public Transformer {
 public:
  explicit Mapping(std::function<Tensor(Tensor, MappingContext&)> function,
                   const MappingOptions& options = {});

  template <std::invocable<Tensor> Function>
  explicit Mapping(Function function, const MappingOptions& options = {})
      : Mapping(
            [function = std::move(function)](Tensor&& input, MappingContext&) -> Tensor {
              return function(std::move(input));
            },
            options) {}

  // The first half of each condition keeps a generic lambda, which takes a tensor, from being
  // compiled for an example.
  template <typename Function>
    requires(!std::invocable<Function, Tensor, MappingContext&> &&
             std::invocable<Function, Example, MappingContext&>)
  explicit Mapping(Function function, const MappingOptions& options = {})
      : Mapping(ExampleFunction{std::move(function)}, options) {}

  template <typename Function>
    requires(!std::invocable<Function, Tensor> && std::invocable<Function, Example>)
  explicit Mapping(Function function, const MappingOptions& options = {})
      : Mapping(ExampleFunction{[function = std::move(function)](Example&& input, MappingContext&) {
                  return Example(function(std::move(input)));
                }},
                options) {}

 private:
  struct ExampleFunction {
    std::function<Example(Example, MappingContext&)> call;
  };

  Mapping(ExampleFunction function, const MappingOptions& options);
};

}  // namespace headrace
