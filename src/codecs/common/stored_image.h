#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "headrace/dtype.h"
#include "src/image/view.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

using Rgba = std::array<std::uint8_t, 4>;

/// An entry for every byte, so that no index needs a check.
using Palette = std::array<Rgba, 256>;

/// Opaque black throughout, which is the color of the entries that a file lacks.
Palette black_palette();

/// The numbers that a file holds for each pixel, with what it takes to read them as colors. Every
/// decoder gives one, and `to_colors` or `to_numbers` then makes the form that is wanted.
struct StoredImage {
  /// Uninitialised and interleaved samples, which use the whole range of 8 or 16 bits.
  static StoredImage allocate(Size size, int channels, DType dtype, Scratch& scratch);

  /// Uninitialised indices of a byte each, with room for the planes of RGB that will replace them.
  static StoredImage allocate_indices(Size size, const Palette& palette, Scratch& scratch);

  /// Where a decoder writes a row.
  template <typename T = std::uint8_t>
  T* row(std::int64_t index) const {
    return reinterpret_cast<T*>(memory.data() + index * samples.row_step);
  }

  /// The samples of a pixel without its alpha: 1 or 3.
  int color_channels() const { return samples.channels < 3 ? 1 : 3; }
  bool has_alpha_channel() const { return samples.channels % 2 == 0; }

  /// Whether the file has any means to make a pixel less than opaque.
  bool has_transparency() const;

  /// An index, grey or RGB, and then alpha if there is any. The steps are in bytes.
  ImageView samples;
  DType dtype = DType::uint8;
  /// The sample that stands for white, and for opaque.
  std::uint32_t highest = 255;
  std::optional<Palette> palette{};
  /// The samples of the one color that is transparent. Grey uses only the first.
  std::optional<std::array<std::uint16_t, 3>> transparent{};
  /// Whether a grey of 0 is white.
  bool is_inverted = false;
  /// Whether the colors have been multiplied by alpha.
  bool is_premultiplied = false;
  /// The memory that the samples begin, which a conversion may write over. It is empty if the
  /// samples are someone else's.
  std::span<std::uint8_t> memory{};
};

/// The view of a dense (channel, height, width) array, with steps in bytes.
template <typename T>
ImageView planar_view(const T* origin, int channels, Size size) {
  constexpr std::ptrdiff_t step = sizeof(T);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(origin);
  return {bytes, size, channels, size.area() * step, size.width * step, step};
}

/// A view in which every one of `channels` is the first channel of `image`.
inline ImageView first_channel_repeated(ImageView image, int channels) {
  image.channels = channels;
  if (channels > 1) image.channel_step = 0;
  return image;
}

}  // namespace headrace::detail
