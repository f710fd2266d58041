#pragma once

// More transformers that move pixels; transformers.h has the basic ones and the rules for all.
// Those that torchvision has draw as its own do.

#include <optional>
#include <string>
#include <vector>

#include "headrace/transformers.h"

namespace headrace {

/// Resamples an image so that its longer side has a length. The other is rounded down.
class ResizeLongestSide : public Transformer {
 public:
  explicit ResizeLongestSide(int length, const ResizeOptions& options = {});
};

struct RandomResizeOptions {
  /// The lengths that can be drawn are this far apart.
  int step = 1;
  /// Where the longer side would pass this, the image is made smaller so that it does not.
  std::optional<int> longest_side{};
  Resample resample = Resample::bilinear;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Resamples an image so that its shorter side has a length from `minimum` to `maximum`.
class RandomResize : public Transformer {
 public:
  RandomResize(int minimum, int maximum, const RandomResizeOptions& options = {});
};

struct ScaleJitterOptions {
  Bounds scale{0.1, 2};
  Resample resample = Resample::bilinear;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Resamples an image to a random multiple of the size at which it just fits `height` by `width`.
class ScaleJitter : public Transformer {
 public:
  ScaleJitter(int height, int width, const ScaleJitterOptions& options = {});
};

/// Where an image lies within its padding.
enum class Placement { top_left, center };

struct PadToOptions {
  Placement placement = Placement::top_left;
  PadMode mode = PadMode::constant;
  /// For the pixels that are left bare: one value, or one for each channel.
  std::vector<double> fill{0};
  /// The value of bare pixels in masks, such as the class that the loss ignores.
  double mask_fill = 0;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Pads an image to a size. A larger one is a `DataError`.
class PadToSize : public Transformer {
 public:
  PadToSize(int height, int width, const PadToOptions& options = {});
};

/// Pads each side of an image that is shorter than the size's.
class PadIfSmaller : public Transformer {
 public:
  PadIfSmaller(int height, int width, const PadToOptions& options = {});
};

/// Pads each side of an image to the next multiple of a length.
class PadToMultiple : public Transformer {
 public:
  explicit PadToMultiple(int length, const PadToOptions& options = {});
};

struct RandomZoomOutOptions {
  double probability = 0.5;
  /// The result's sides over the image's.
  Bounds scale{1, 4};
  /// For the pixels that are left bare: one value, or one for each channel.
  std::vector<double> fill{0};
  /// The value of bare pixels in masks, such as the class that the loss ignores.
  double mask_fill = 0;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Puts an image at a random place on a larger canvas.
class RandomZoomOut : public Transformer {
 public:
  explicit RandomZoomOut(const RandomZoomOutOptions& options = {});
};

struct RandomIouCropOptions {
  /// Each of the window's sides over the image's.
  Bounds scale{0.3, 1};
  /// The window's width over its height.
  Bounds ratio{0.5, 2};
  /// One is drawn, and some box's intersection over union with the window must reach it. With 1,
  /// the image stays whole.
  std::vector<double> overlaps{0, 0.1, 0.3, 0.5, 0.7, 0.9, 1};
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// SSD's crop: a window that overlaps one of the image's boxes well enough. Boxes whose centres lie
/// outside it are removed.
class RandomIouCrop : public Transformer {
 public:
  explicit RandomIouCrop(const RandomIouCropOptions& options = {});
};

/// Replaces an image by five views: its top left, top right, bottom left and bottom right corners,
/// and its middle.
class FiveCrop : public Transformer {
 public:
  FiveCrop(int height, int width, const TransformerOptions& options = {});
};

/// The views of `FiveCrop`, and then those of the mirrored image.
class TenCrop : public Transformer {
 public:
  TenCrop(int height, int width, const TransformerOptions& options = {});
};

struct RandomAffineOptions {
  /// Clockwise.
  Jitter degrees = 0.0;
  /// The furthest shift, as shares of the width and the height. One number stands for both.
  std::vector<double> translate{0};
  Bounds scale{1, 1};
  /// In degrees.
  Jitter shear_x = 0.0;
  Jitter shear_y = 0.0;
  Resample resample = Resample::nearest;
  /// For the pixels that are left bare: one value, or one for each channel.
  std::vector<double> fill{0};
  /// The value of bare pixels in masks, such as the class that the loss ignores.
  double mask_fill = 0;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Shears, scales and turns an image about its centre, shifts it, and keeps its size.
class RandomAffine : public Transformer {
 public:
  explicit RandomAffine(const RandomAffineOptions& options);
};

struct RandomPerspectiveOptions {
  /// How far each corner may move inwards, as a share of the way to the middle.
  double distortion = 0.5;
  double probability = 0.5;
  Resample resample = Resample::bilinear;
  /// For the pixels that are left bare: one value, or one for each channel.
  std::vector<double> fill{0};
  /// The value of bare pixels in masks, such as the class that the loss ignores.
  double mask_fill = 0;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Shows an image as if from another side, and keeps its size.
class RandomPerspective : public Transformer {
 public:
  explicit RandomPerspective(const RandomPerspectiveOptions& options = {});
};

struct DistortionOptions {
  double probability = 1;
  Resample resample = Resample::bilinear;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// Displaces each pixel by `alpha` times uniform noise from -1 to 1 that is blurred by `sigma`.
class ElasticDistortion : public Transformer {
 public:
  ElasticDistortion(double alpha, double sigma, const DistortionOptions& options = {});
};

/// Cuts an image into `cells` rows and columns, and stretches each by up to the share `limit`.
class GridDistortion : public Transformer {
 public:
  GridDistortion(int cells, double limit, const DistortionOptions& options = {});
};

}  // namespace headrace
