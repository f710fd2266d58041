// These are plain loops without branches, which the compiler vectorises for each instruction set.
// Which values are floats, and the order of their operations, decide the last level of a result.
// The tests compare every color with Pillow's.

#include "src/image/color_changes.h"

#include <algorithm>
#include <vector>

#include "headrace/schema.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/color_changes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

/// The factor is at most a few thousand, so the result fits an int.
HWY_INLINE int blend_levels(int plain, int level, float factor) {
  const float blended = static_cast<float>(plain) + factor * static_cast<float>(level - plain);
  return std::min(std::max(static_cast<int>(blended), 0), 255);
}

void blend_with_level(const Canvas& image, int plain, float factor) {
  const std::span levels(image.elements<std::uint8_t>(), image.channels * image.size.area());
  for (std::uint8_t& level : levels) level = blend_levels(plain, level, factor);
}

struct Levels {
  int red;
  int green;
  int blue;
};

/// Replaces each pixel by what `change` makes of it.
template <Levels change(Levels, float)>
HWY_INLINE void change_pixels(std::uint8_t* HWY_RESTRICT red, std::uint8_t* HWY_RESTRICT green,
                              std::uint8_t* HWY_RESTRICT blue, std::int64_t count, float amount) {
  for (std::int64_t i = 0; i < count; ++i) {
    const Levels changed = change(Levels{red[i], green[i], blue[i]}, amount);
    red[i] = changed.red;
    green[i] = changed.green;
    blue[i] = changed.blue;
  }
}

template <Levels change(Levels, float)>
void change_pixels(const Canvas& image, float amount) {
  if (image.channels == 1) return;
  const std::int64_t count = image.size.area();
  auto* red = image.elements<std::uint8_t>();
  change_pixels<change>(red, red + count, red + 2 * count, count, amount);
}

HWY_INLINE Levels saturated(Levels pixel, float factor) {
  const int luma = luma_of(pixel.red, pixel.green, pixel.blue);
  return {blend_levels(luma, pixel.red, factor), blend_levels(luma, pixel.green, factor),
          blend_levels(luma, pixel.blue, factor)};
}

/// Whole numbers from 0 to 255.
struct Hsv {
  float hue;
  float saturation;
  float value;
};

/// For a number that is not negative.
HWY_INLINE float whole_part(float number) {
  return static_cast<float>(static_cast<int>(number));
}

HWY_INLINE float larger(float one, float other) {
  return one > other ? one : other;
}

HWY_INLINE float smaller(float one, float other) {
  return one < other ? one : other;
}

HWY_INLINE Hsv to_hsv(float red, float green, float blue) {
  const float most = larger(red, larger(green, blue));
  const float spread = most - smaller(red, smaller(green, blue));
  // Of the largest channel: its place on the circle, in sixths, and the channels on either side.
  float middle = green == most ? 2 : 4;
  float next = green == most ? blue : red;
  float last = green == most ? red : green;
  middle = red == most ? 0 : middle;
  next = red == most ? green : next;
  last = red == most ? blue : last;
  // A grey pixel has no hue, and `to_rgb` ignores the one that it gets here.
  const float lack = (most - larger(next, last)) / larger(spread, 1);
  const float turns = (next > last ? (middle + 1) - lack : (middle - 1) + lack) / 6;
  const float hue = turns < 0 ? turns + 1 : turns;
  return {whole_part(hue * 255), whole_part(255 * spread / larger(most, 1)), most};
}

/// Around the circle, each channel follows the same course, a third of a turn after the last. It is
/// highest within a sixth of its own place, and falls to its lowest over the next sixth.
HWY_INLINE int level_at(Hsv pixel, float sixths) {
  const float away = __builtin_fabsf(6 * pixel.hue - 255 * sixths);
  const float fall = smaller(larger(smaller(away, 6 * 255 - away) - 255, 0), 255);
  const float drop = pixel.value * pixel.saturation * fall * (1.0F / (255 * 255));
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative.
  return static_cast<int>(pixel.value) - static_cast<int>(drop + 0.5F);
}

/// `turn` is a whole number from 0 to 255.
HWY_INLINE Levels turned(Levels pixel, float turn) {
  Hsv hsv = to_hsv(pixel.red, pixel.green, pixel.blue);
  hsv.hue += turn;
  hsv.hue = hsv.hue < 256 ? hsv.hue : hsv.hue - 256;
  return {level_at(hsv, 0), level_at(hsv, 2), level_at(hsv, 4)};
}

/// Blends a row, but for its ends, with the mean of each 3x3 pixels, whose middle counts five
/// times.
void sharpen_row(const std::uint8_t* HWY_RESTRICT above, const std::uint8_t* HWY_RESTRICT own,
                 const std::uint8_t* HWY_RESTRICT below, int width, float factor,
                 std::uint8_t* HWY_RESTRICT output) {
  for (int i = 1; i < width - 1; ++i) {
    const std::uint16_t sum = above[i - 1] + above[i] + above[i + 1] + own[i - 1] + 5 * own[i] +
                              own[i + 1] + below[i - 1] + below[i] + below[i + 1] + 6;
    output[i] = blend_levels(sum / 13, own[i], factor);
  }
}

}  // namespace

void change_brightness(const Canvas& image, double factor) {
  blend_with_level(image, 0, factor);
}

void change_contrast(const Canvas& image, double factor) {
  const std::int64_t count = image.size.area();
  const std::int64_t step = image.channels == 1 ? 0 : count;
  const auto* red = image.elements<std::uint8_t>();
  // So few levels add up to less than 2^32.
  constexpr std::int64_t part = 1 << 20;
  std::int64_t sum = 0;
  for (std::int64_t first = 0; first < count; first += part) {
    const std::int64_t end = std::min(first + part, count);
    std::uint32_t part_sum = 0;
    for (std::int64_t i = first; i < end; ++i) {
      part_sum += luma_of<std::uint32_t>(red[i], red[i + step], red[i + 2 * step]);
    }
    sum += part_sum;
  }
  blend_with_level(image, (2 * sum + count) / (2 * count), factor);
}

void change_saturation(const Canvas& image, double factor) {
  change_pixels<saturated>(image, factor);
}

void change_hue(const Canvas& image, double share) {
  change_pixels<turned>(image, static_cast<int>(share * 255) & 255);
}

void change_sharpness(const Canvas& image, double factor) {
  const int width = image.size.width;
  std::vector<std::uint8_t> above;
  std::vector<std::uint8_t> own;
  for (int channel = 0; channel < image.channels; ++channel) {
    std::uint8_t* line = image.elements<std::uint8_t>() + channel * image.size.area();
    own.assign(line, line + width);
    for (int row = 1; row < image.size.height - 1; ++row) {
      line += width;
      above.swap(own);
      own.assign(line, line + width);
      sharpen_row(above.data(), own.data(), line + width, width, factor, line);
    }
  }
}

void write_luma(std::span<const std::uint8_t> rgb, std::span<std::uint8_t> luma) {
  const std::size_t count = luma.size();
  for (std::size_t i = 0; i < count; ++i) {
    luma[i] = luma_of(rgb[i], rgb[count + i], rgb[2 * count + i]);
  }
}

void look_up_levels(std::span<std::uint8_t> levels, const LevelTable& table) {
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<std::uint8_t> bytes;
  for (; done + hn::Lanes(bytes) <= levels.size(); done += hn::Lanes(bytes)) {
    auto places = hn::LoadU(bytes, &levels[done]);
    auto entries = hn::Zero(bytes);
    // A shuffle looks up 16 entries, and gives zero for a place whose top bit is set.
    for (std::size_t first = 0; first < table.size(); first += 16) {
      const auto raised = hn::SaturatedAdd(places, hn::Set(bytes, 128 - 16));
      // Only x86 ignores the bits between.
      const auto own = hn::And(raised, hn::Set(bytes, 128 + 15));
      entries = hn::Or(entries, hn::TableLookupBytesOr0(hn::LoadDup128(bytes, &table[first]), own));
      places = hn::Sub(places, hn::Set(bytes, 16));
    }
    hn::StoreU(entries, bytes, &levels[done]);
  }
#endif
  for (std::uint8_t& level : levels.subspan(done)) level = table[level];
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(change_brightness);
HWY_EXPORT(change_contrast);
HWY_EXPORT(change_saturation);
HWY_EXPORT(change_hue);
HWY_EXPORT(change_sharpness);
HWY_EXPORT(write_luma);
HWY_EXPORT(look_up_levels);

void require_grey_or_rgb(std::string_view step, std::int64_t channels) {
  if (channels == 1 || channels == 3 || channels == varying) return;
  fail<BadImage>("it has {} channels, but {} needs 1 or 3", channels, step);
}

void change_brightness(const Canvas& image, double factor) {
  HWY_DYNAMIC_DISPATCH(change_brightness)(image, factor);
}

void change_contrast(const Canvas& image, double factor) {
  HWY_DYNAMIC_DISPATCH(change_contrast)(image, factor);
}

void change_saturation(const Canvas& image, double factor) {
  HWY_DYNAMIC_DISPATCH(change_saturation)(image, factor);
}

void change_hue(const Canvas& image, double share) {
  HWY_DYNAMIC_DISPATCH(change_hue)(image, share);
}

void change_sharpness(const Canvas& image, double factor) {
  HWY_DYNAMIC_DISPATCH(change_sharpness)(image, factor);
}

void write_luma(std::span<const std::uint8_t> rgb, std::span<std::uint8_t> luma) {
  HWY_DYNAMIC_DISPATCH(write_luma)(rgb, luma);
}

void look_up_levels(std::span<std::uint8_t> levels, const LevelTable& table) {
  HWY_DYNAMIC_DISPATCH(look_up_levels)(levels, table);
}

}  // namespace headrace::detail
#endif
