// Which values are float and which double decides the last level of a result, so each is as wide as
// in Pillow. The loops have no branches, so that the compiler can vectorise them.

#include "src/image/colour_changes.h"

#include <algorithm>

#include "headrace/schema.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

/// The factor is at most a few thousand, so the result fits an int.
std::uint8_t blend_levels(int plain, int level, float factor) {
  const float blended = static_cast<float>(plain) + factor * static_cast<float>(level - plain);
  return std::clamp(static_cast<int>(blended), 0, 255);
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
template <typename Change>
void change_pixels(const Canvas& image, const Change& change) {
  const std::int64_t count = image.size.area();
  auto* red = image.elements<std::uint8_t>();
  std::uint8_t* green = red + count;
  std::uint8_t* blue = green + count;
  for (std::int64_t i = 0; i < count; ++i) {
    const Levels changed = change(Levels{red[i], green[i], blue[i]});
    red[i] = changed.red;
    green[i] = changed.green;
    blue[i] = changed.blue;
  }
}

/// Given `?:`, the compiler would move the arithmetic into branches.
int either(bool condition, int if_true, int if_false) {
  return if_false ^ ((if_true ^ if_false) & -static_cast<int>(condition));
}

/// Each from 0 to 255.
struct Hsv {
  int hue;
  int saturation;
  int value;
};

inline Hsv to_hsv(Levels pixel) {
  const auto [red, green, blue] = pixel;
  const int most = std::max(red, std::max(green, blue));
  const int spread = most - std::min(red, std::min(green, blue));
  const auto by_largest = [most, pixel](int if_red, int if_green, int if_blue) {
    return either(pixel.red == most, if_red, either(pixel.green == most, if_green, if_blue));
  };
  // A grey pixel has no hue, and `to_rgb` ignores the one that it gets here.
  const auto divisor = static_cast<float>(spread + static_cast<int>(spread == 0));
  const float ahead = static_cast<float>(most - by_largest(blue, red, green)) / divisor;
  const float behind = static_cast<float>(most - by_largest(green, blue, red)) / divisor;
  const auto sixths = static_cast<float>(static_cast<double>(by_largest(0, 2, 4)) + ahead - behind);
  const double turns = sixths / 6.0 + 1;
  const auto hue = static_cast<float>(turns - static_cast<int>(turns));
  const float saturation =
      static_cast<float>(spread) / static_cast<float>(most + static_cast<int>(most == 0));
  return {static_cast<int>(hue * 255.0), static_cast<int>(saturation * 255.0), most};
}

inline Levels to_rgb(Hsv pixel) {
  const int value = pixel.value;
  const int sixth = pixel.hue * 6 / 255;
  const float within = static_cast<float>(pixel.hue * 6 - sixth * 255) / 255;
  const float saturation = static_cast<float>(pixel.saturation) / 255;
  // It is never negative.
  // NOLINTNEXTLINE(bugprone-incorrect-roundings)
  const auto less = [value](double share) { return static_cast<int>(value * (1 - share) + 0.5); };
  const int least = less(saturation);
  const int falling = less(saturation * within);
  const int rising = less(saturation * (1.0 - within));
  // Around the circle, each channel follows the same course, a third of a turn after the last.
  const auto level = [&](int delay) {
    const int step = sixth - delay + either(sixth < delay, 6, 0);
    const int low = either(step == 4, rising, least);
    const int high = either(step == 1, falling, value);
    return either(step >= 2, either(step <= 4, low, value), high);
  };
  return {level(0), level(2), level(4)};
}

}  // namespace

void require_grey_or_rgb(std::string_view step, std::int64_t channels) {
  if (channels == 1 || channels == 3 || channels == varying) return;
  fail<BadImage>("it has {} channels, but {} needs 1 or 3", channels, step);
}

void change_brightness(const Canvas& image, double factor) {
  blend_with_level(image, 0, factor);
}

void change_contrast(const Canvas& image, double factor) {
  const std::int64_t count = image.size.area();
  const std::int64_t step = image.channels == 1 ? 0 : count;
  const auto* red = image.elements<std::uint8_t>();
  std::int64_t sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += luma_of(red[i], red[i + step], red[i + 2 * step]);
  blend_with_level(image, (2 * sum + count) / (2 * count), factor);
}

void change_saturation(const Canvas& image, double factor) {
  if (image.channels == 1) return;
  change_pixels(image, [narrow = static_cast<float>(factor)](Levels pixel) {
    const int luma = luma_of(pixel.red, pixel.green, pixel.blue);
    return Levels{blend_levels(luma, pixel.red, narrow), blend_levels(luma, pixel.green, narrow),
                  blend_levels(luma, pixel.blue, narrow)};
  });
}

void change_hue(const Canvas& image, double share) {
  if (image.channels == 1) return;
  change_pixels(image, [turn = static_cast<int>(share * 255)](Levels pixel) {
    Hsv hsv = to_hsv(pixel);
    hsv.hue = (hsv.hue + turn) & 255;
    return to_rgb(hsv);
  });
}

}  // namespace headrace::detail
