#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "src/codecs/common/stored_image.h"

namespace headrace::detail {

/// One row of a stored image at a time, as planes of red, green, blue and alpha.
class ColorRow {
 public:
  static constexpr int alpha = 3;

  /// The levels have 16 bits if both the image and `wanted` have, and otherwise 8.
  ColorRow(const StoredImage& image, DType wanted, Scratch& scratch);

  /// The level of white and of opaque: 255 or 65535.
  std::uint32_t white() const { return white_; }

  std::span<const std::uint16_t> plane(int channel) const { return planes_[channel]; }

  void read(int row);

  /// Divides the colors by alpha, if the file has them multiplied by it.
  void unmultiply();

  /// Blends the colors with a background whose levels go to 255, and makes them opaque.
  void lay_over(const std::array<std::uint8_t, 3>& background);

  /// Puts Pillow's luma in the first plane.
  void make_grey();

 private:
  void load(int channel, int row, std::span<std::uint16_t> plane) const;
  void scale(std::span<std::uint16_t> plane) const;
  void clear_transparent_color();
  void look_up_palette();

  const StoredImage* image_;
  std::uint32_t white_;
  std::array<std::span<std::uint16_t>, 4> planes_;
};

}  // namespace headrace::detail
