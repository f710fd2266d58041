#pragma once

// More transformers that change how an image looks; transformers.h has the basic ones and the rules
// for all. These take uint8 of one or three channels.

#include <string>
#include <vector>

#include "headrace/transformers.h"

namespace headrace {

struct ColorOptions {
  /// The chance that an image is changed.
  double probability = 1;
  std::vector<std::string> which_sources{};
};

/// Inverts the levels from `threshold` on, which is from 0 to 256.
class Solarize : public Transformer {
 public:
  explicit Solarize(double threshold, const ColorOptions& options = {});
};

/// Keeps the highest `bits` of each level.
class Posterize : public Transformer {
 public:
  explicit Posterize(int bits, const ColorOptions& options = {});
};

/// Spreads each channel's levels so that all are about equally common.
class Equalize : public Transformer {
 public:
  explicit Equalize(const ColorOptions& options = {});
};

/// Stretches each channel so that it goes from 0 to 255.
class Autocontrast : public Transformer {
 public:
  explicit Autocontrast(const ColorOptions& options = {});
};

/// Makes an image its negative.
class Invert : public Transformer {
 public:
  explicit Invert(const ColorOptions& options = {});
};

/// A `factor` of 0 smooths an image, 1 leaves it, and more sharpens it.
class Sharpness : public Transformer {
 public:
  explicit Sharpness(Bounds factor, const ColorOptions& options = {});
};

/// Puts the channels in a random order.
class ShuffleChannels : public Transformer {
 public:
  explicit ShuffleChannels(const ColorOptions& options = {});
};

struct ClaheOptions {
  /// How many times its even share a level may count.
  Bounds clip_limit{1, 4};
  /// Down, and across.
  int tiles = 8;
  double probability = 1;
  std::vector<std::string> which_sources{};
};

/// OpenCV's contrast-limited equalization of each tile. Of RGB, it changes the lightness in CIELAB.
class Clahe : public Transformer {
 public:
  explicit Clahe(const ClaheOptions& options = {});
};

/// Gives each pixel the median of a square whose side is odd.
class MedianBlur : public Transformer {
 public:
  explicit MedianBlur(int kernel_size, const ColorOptions& options = {});
};

struct MotionBlurOptions {
  /// The line's direction, anticlockwise from the horizontal.
  Bounds degrees{0, 180};
  double probability = 1;
  std::vector<std::string> which_sources{};
};

/// Gives each pixel the mean along a line whose length is odd.
class MotionBlur : public Transformer {
 public:
  explicit MotionBlur(int length, const MotionBlurOptions& options = {});
};

}  // namespace headrace
