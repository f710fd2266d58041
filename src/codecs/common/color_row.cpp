#include "src/codecs/common/color_row.h"

#include <algorithm>

#include "src/image/color_changes.h"

namespace headrace::detail {

ColorRow::ColorRow(const StoredImage& image, DType wanted, Scratch& scratch)
    : image_(&image),
      white_(image.dtype == DType::uint16 && wanted == DType::uint16 ? 65535 : 255) {
  for (auto& plane : planes_) plane = scratch.allocate<std::uint16_t>(image.samples.size.width);
}

void ColorRow::read(int row) {
  const int colors = image_->color_channels();
  for (int channel = 0; channel < colors; ++channel) load(channel, row, planes_[channel]);
  if (image_->has_alpha_channel()) {
    load(colors, row, planes_[alpha]);
    scale(planes_[alpha]);
  } else {
    std::ranges::fill(planes_[alpha], white_);
  }
  if (image_->palette) return look_up_palette();
  if (image_->transparent) clear_transparent_color();
  for (int channel = 0; channel < colors; ++channel) scale(planes_[channel]);
  if (image_->is_inverted) {
    for (std::uint16_t& level : planes_[0]) level = white_ - level;
  }
  for (int channel = colors; channel < alpha; ++channel)
    std::ranges::copy(planes_[0], planes_[channel].begin());
}

void ColorRow::load(int channel, int row, std::span<std::uint16_t> plane) const {
  const std::uint8_t* first = image_->samples.at(channel, row, 0);
  const auto copy = [&]<typename T>(const T* samples) {
    const std::ptrdiff_t step = image_->samples.column_step / std::ptrdiff_t{sizeof(T)};
    for (std::ptrdiff_t i = 0; i < std::ssize(plane); ++i) plane[i] = samples[i * step];
  };
  if (image_->dtype == DType::uint8) return copy(first);
  copy(reinterpret_cast<const std::uint16_t*>(first));
}

void ColorRow::scale(std::span<std::uint16_t> plane) const {
  const std::uint32_t highest = image_->highest;
  if (highest == white_) return;
  if (highest == 65535) {
    for (std::uint16_t& level : plane) level >>= 8;
    return;
  }
  for (std::uint16_t& level : plane) level = (level * white_ + highest / 2) / highest;
}

void ColorRow::clear_transparent_color() {
  const int colors = image_->color_channels();
  for (std::size_t i = 0; i < planes_[0].size(); ++i) {
    bool matches = true;
    for (int channel = 0; channel < colors; ++channel)
      matches &= planes_[channel][i] == (*image_->transparent)[channel];
    if (matches) planes_[alpha][i] = 0;
  }
}

void ColorRow::look_up_palette() {
  for (std::size_t i = 0; i < planes_[0].size(); ++i) {
    const Rgba& entry = (*image_->palette)[planes_[0][i]];
    for (int channel = 0; channel < alpha; ++channel) planes_[channel][i] = entry[channel];
    planes_[alpha][i] = std::min<std::uint16_t>(planes_[alpha][i], entry[alpha]);
  }
}

void ColorRow::unmultiply() {
  if (!image_->is_premultiplied) return;
  for (int channel = 0; channel < alpha; ++channel) {
    const std::span<std::uint16_t> levels = planes_[channel];
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const std::uint32_t opacity = planes_[alpha][i];
      levels[i] = opacity == 0 ? 0 : std::min(levels[i] * white_ / opacity, white_);
    }
  }
}

void ColorRow::lay_over(const std::array<std::uint8_t, 3>& background) {
  for (int channel = 0; channel < alpha; ++channel) {
    const std::span<std::uint16_t> levels = planes_[channel];
    const std::uint32_t behind = background[channel] * (white_ / 255);
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const std::uint32_t opacity = planes_[alpha][i];
      const std::uint32_t sum = levels[i] * opacity + behind * (white_ - opacity) + white_ / 2;
      // The compiler divides by a constant without a division.
      levels[i] = white_ == 255 ? sum / 255 : sum / 65535;
    }
  }
  std::ranges::fill(planes_[alpha], white_);
}

void ColorRow::make_grey() {
  for (std::size_t i = 0; i < planes_[0].size(); ++i)
    planes_[0][i] = luma_of(planes_[0][i], planes_[1][i], planes_[2][i]);
}

}  // namespace headrace::detail
