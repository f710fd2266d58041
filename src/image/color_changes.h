#pragma once

// Changes to an image's colors, in place, with the results of Pillow's `ImageEnhance` and
// `Image.convert`. The canvas is uint8, and has one channel or is RGB.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/image/paint.h"

namespace headrace::detail {

/// ITU-R 601-2's, for levels of 8 or 16 bits.
template <typename Level>
Level luma_of(Level red, Level green, Level blue) {
  return (red * 19595U + green * 38470U + blue * 7471U + 0x8000) >> 16;
}

/// Throws `BadImage` unless there are 1 or 3, or they are `varying`.
void require_grey_or_rgb(std::string_view step, std::int64_t channels);

/// Each blends with a plainer image: black, the mean luma, each pixel's luma, or a smoothed copy. A
/// factor of 0 gives that, and 1 changes nothing.
void change_brightness(const Canvas& image, double factor);
void change_contrast(const Canvas& image, double factor);
void change_saturation(const Canvas& image, double factor);
void change_sharpness(const Canvas& image, double factor);

/// Turns each hue by a share of the circle, through HSV of a byte a channel.
void change_hue(const Canvas& image, double share);

/// `rgb` has three planes of the size of `luma`.
void write_luma(std::span<const std::uint8_t> rgb, std::span<std::uint8_t> luma);

/// Replaces each level by its entry.
using LevelTable = std::array<std::uint8_t, 256>;
void look_up_levels(std::span<std::uint8_t> levels, const LevelTable& table);

}  // namespace headrace::detail
