#include <cmath>
#include <limits>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/codecs/common/conversion.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

/// A double holds every sample exactly, so it stands between any stored type and any wanted one.
void read_numbers(const StoredImage& image, int channel, int row, std::span<double> numbers) {
  visit_dtype(image.dtype, [&]<typename T>(T) {
    const auto* samples = reinterpret_cast<const T*>(image.samples.at(channel, row, 0));
    const std::ptrdiff_t step = image.samples.column_step / std::ptrdiff_t{sizeof(T)};
    for (std::ptrdiff_t i = 0; i < std::ssize(numbers); ++i)
      numbers[i] = static_cast<double>(samples[i * step]);
  });
}

template <typename T>
bool holds_exactly(double number) {
  if constexpr (std::is_integral_v<T>) {
    const auto lowest = static_cast<double>(std::numeric_limits<T>::lowest());
    const double end = static_cast<double>(std::numeric_limits<T>::max()) + 1;
    if (!(number >= lowest && number < end)) return false;
  }
  return static_cast<double>(static_cast<T>(number)) == number || std::isnan(number);
}

[[noreturn]] void fail_as_unfit(double number, DType wanted, DType stored) {
  fail<BadImage>(
      "it has the value {}, which {} does not hold; start the pipeline with decode(dtype={})",
      number, to_string(wanted), to_string(stored == DType::uint8 ? DType::uint16 : stored));
}

/// A file of three numbers a pixel counts as a file of one if the three are equal everywhere.
void require_one_number(const StoredImage& image, int wanted) {
  const ImageView& samples = image.samples;
  const std::size_t bytes = size_of(image.dtype);
  for (int row = 0; row < samples.size.height; ++row) {
    for (int column = 0; column < samples.size.width; ++column) {
      const std::uint8_t* red = samples.at(0, row, column);
      const std::uint8_t* green = samples.at(1, row, column);
      const std::uint8_t* blue = samples.at(2, row, column);
      // A sample of a file in color has one byte or two.
      const auto agree = [&](std::size_t i) { return red[i] == green[i] && red[i] == blue[i]; };
      if (agree(0) && agree(bytes - 1)) continue;
      fail<BadImage>(
          "it is in color, so a pixel has 3 numbers and not {}; start the pipeline with "
          "decode(channels=3)",
          wanted);
    }
  }
}

template <typename T>
ImageView copy_numbers(const StoredImage& image, const PixelForm& form, bool repeats,
                       Scratch& scratch) {
  const Size size = image.samples.size;
  const auto output = scratch.allocate<T>(form.channels * size.area());
  const auto numbers = scratch.allocate<double>(size.width);
  T* next = output.data();
  for (int channel = 0; channel < form.channels; ++channel) {
    for (int row = 0; row < size.height; ++row) {
      read_numbers(image, repeats ? 0 : channel, row, numbers);
      for (const double number : numbers) {
        if (!holds_exactly<T>(number)) fail_as_unfit(number, form.dtype, image.dtype);
        *next++ = static_cast<T>(number);
      }
    }
  }
  return planar_view(output.data(), form.channels, size);
}

}  // namespace

ImageView to_numbers(const StoredImage& image, const PixelForm& form, Scratch& scratch) {
  ImageView view = image.samples;
  const bool repeats = form.channels != view.channels && form.channels != image.color_channels();
  if (repeats && image.color_channels() == 3) require_one_number(image, form.channels);
  const bool is_one_plane = view.channels == 1 && form.channels == 1;
  if (form.dtype == image.dtype && (form.dtype == DType::uint8 || is_one_plane)) {
    view.channels = form.channels;
    if (is_one_plane) view.channel_step = view.size.height * view.row_step;
    return repeats ? first_channel_repeated(view, form.channels) : view;
  }
  return visit_dtype(form.dtype,
                     [&]<typename T>(T) { return copy_numbers<T>(image, form, repeats, scratch); });
}

}  // namespace headrace::detail
