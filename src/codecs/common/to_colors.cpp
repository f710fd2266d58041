#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "src/codecs/common/color_row.h"
#include "src/codecs/common/conversion.h"
#include "src/codecs/common/ruin.h"

namespace headrace::detail {
namespace {

bool needs_blending(const StoredImage& image, const PixelForm& form) {
  return form.background && image.has_transparency();
}

/// A view of the stored samples, if they already are the form's colors.
std::optional<ImageView> view_as_colors(const StoredImage& image, const PixelForm& form) {
  const bool fills_range = image.highest == (image.dtype == DType::uint8 ? 255 : 65535);
  if (image.palette || image.is_inverted || !fills_range || needs_blending(image, form)) return {};
  ImageView view = image.samples;
  if (form.dtype == DType::uint16) {
    if (image.dtype != DType::uint16 || view.channels != 1 || form.channels != 1) return {};
    return planar_view(image.row<std::uint16_t>(0), 1, view.size);
  }
  // Of 16 bits, the view is of each high byte.
  if (image.dtype == DType::uint16 && std::endian::native == std::endian::little) ++view.origin;
  if (form.channels == 4) {
    if (view.channels != 4 || image.is_premultiplied) return {};
    return view;
  }
  if (image.color_channels() == 1) return first_channel_repeated(view, form.channels);
  if (form.channels == 1) return {};
  view.channels = 3;
  return view;
}

/// Takes any stored image to any form of colors.
template <typename T>
ImageView convert_rows(const StoredImage& image, const PixelForm& form, Scratch& scratch) {
  const Size size = image.samples.size;
  const bool blends = needs_blending(image, form);
  const bool stays_grey = image.color_channels() == 1 && !image.palette && !blends;
  const bool shares_a_plane = stays_grey && form.channels == 3 && form.dtype == DType::uint8;
  const int planes = shares_a_plane ? 1 : form.channels;
  const auto output = scratch.allocate<T>(planes * size.area());
  ColorRow colors(image, form.dtype, scratch);
  const T widening = std::numeric_limits<T>::max() / colors.white();
  for (int row = 0; row < size.height; ++row) {
    colors.read(row);
    if (blends || form.channels == 4) colors.unmultiply();
    if (blends) colors.lay_over(*form.background);
    if (form.channels == 1) colors.make_grey();
    for (int plane = 0; plane < planes; ++plane) {
      T* line = &output[plane * size.area() + std::int64_t{row} * size.width];
      std::ranges::transform(colors.plane(plane), line,
                             [widening](std::uint16_t level) -> T { return level * widening; });
    }
  }
  const ImageView view = planar_view(output.data(), planes, size);
  return shares_a_plane ? first_channel_repeated(view, 3) : view;
}

/// For one byte a pixel, converts the 256 bytes once and looks each pixel up. The planes take the
/// place of the samples where there is room.
ImageView convert_by_table(const StoredImage& image, const PixelForm& form, Scratch& scratch) {
  std::array<std::uint8_t, 256> bytes;
  std::iota(bytes.begin(), bytes.end(), 0);
  StoredImage every_byte = image;
  every_byte.samples = ImageView::planar(bytes.data(), 1, {1, 256});
  const ImageView tables = convert_rows<std::uint8_t>(every_byte, form, scratch);

  const int planes = tables.channel_step == 0 ? 1 : tables.channels;
  const std::size_t area = image.samples.size.area();
  const std::uint8_t* input = image.memory.data();
  const bool has_room = image.memory.size() >= planes * area;
  const auto output = has_room ? image.memory : scratch.allocate<std::uint8_t>(planes * area);
  // The first plane goes last, since it may overwrite the samples.
  for (int plane = planes - 1; plane >= 0; --plane) {
    const std::uint8_t* table = tables.at(plane, 0, 0);
    std::uint8_t* levels = &output[plane * area];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < area; ++i) levels[i] = table[input[i]];
  }
  const ImageView view = ImageView::planar(output.data(), planes, image.samples.size);
  return planes == 1 ? first_channel_repeated(view, form.channels) : view;
}

}  // namespace

ImageView to_colors(const StoredImage& image, const PixelForm& form, Scratch& scratch) {
  refuse_ruin(image, form, scratch);
  if (const auto view = view_as_colors(image, form)) return *view;
  if (form.dtype == DType::uint16) return convert_rows<std::uint16_t>(image, form, scratch);
  if (image.samples.channels == 1 && image.dtype == DType::uint8)
    return convert_by_table(image, form, scratch);
  return convert_rows<std::uint8_t>(image, form, scratch);
}

}  // namespace headrace::detail
