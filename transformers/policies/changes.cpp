#include "transformers/policies/changes.h"

#include <cmath>

#include "src/base/core/portable_math.h"
#include "src/image/color_changes.h"
#include "src/image/level_changes.h"

namespace headrace::detail {

Projection ImageChange::projection(Size image) const {
  switch (kind) {
    case Kind::shear_x:
      return {.x = {1, amount, 0}};
    case Kind::shear_y:
      return {.y = {amount, 1, 0}};
    case Kind::shift_x:
      return {.x = {1, 0, amount}};
    case Kind::shift_y:
      return {.y = {0, 1, amount}};
    case Kind::rotate:
      return rotation(image, portable::radians(amount));
    default:
      return {};
  }
}

void ImageChange::recolor(const Canvas& image) const {
  switch (kind) {
    case Kind::brightness:
      return change_brightness(image, amount);
    case Kind::saturation:
      return change_saturation(image, amount);
    case Kind::contrast:
      return change_contrast(image, amount);
    case Kind::sharpness:
      return change_sharpness(image, amount);
    case Kind::posterize:
      return posterize(image, static_cast<int>(amount));
    case Kind::solarize:
      return solarize(image, amount);
    case Kind::solarize_add:
      return solarize_add(image, static_cast<int>(amount));
    case Kind::autocontrast:
      return autocontrast(image);
    case Kind::equalize:
      return equalize(image);
    case Kind::invert:
      return solarize(image, 0);
    default:
      return;
  }
}

ImageChange Strengths::at(ImageChange::Kind kind, int bin, Size image, Random& draws) const {
  using enum ImageChange::Kind;
  const double share = static_cast<double>(bin) / (bins - 1);
  const double signed_share = with_random_sign(share, draws);
  switch (kind) {
    case shear_x:
    case shear_y:
      return {kind, signed_share * shear};
    case shift_x:
    case shift_y: {
      const double furthest =
          shift_pixels + shift_share * (kind == shift_x ? image.width : image.height);
      return {kind, std::trunc(signed_share * furthest)};
    }
    case rotate:
      return {kind, signed_share * degrees};
    case posterize:
      return {kind, std::nearbyint(most_bits - 1.0 * bin * (most_bits - fewest_bits) / (bins - 1))};
    case solarize:
      return {kind, 255.0 * (bins - 1 - bin) / (bins - 1)};
    default:
      return {kind, 1 + signed_share * factor};
  }
}

}  // namespace headrace::detail
