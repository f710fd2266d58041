#include <algorithm>
#include <array>
#include <cmath>

#include "headrace/geometry_transformers.h"
#include "src/base/core/portable_math.h"
#include "transformers/geometry/warping.h"

namespace headrace {
namespace detail {
namespace {

class RandomAffineStep final : public Warping {
 public:
  static OptionTable table(RandomAffineOptions& options) {
    return joined(
        {Option("degrees", options.degrees,
                "The turn, clockwise. One number is how far it may go either way.")
             .positional(),
         Option("translate", options.translate,
                "The furthest shift, as a share of each side, or as shares of the width and the "
                "height.")
             .positional(),
         Option("scale", options.scale).positional(),
         Option("shear_x", options.shear_x,
                "The shear across, in degrees. One number is how far it may go either way.")
             .positional(),
         Option("shear_y", options.shear_y, "The shear down, in degrees.").positional(),
         resample_option(options.resample)},
        fill_table(options));
  }

  explicit RandomAffineStep(const RandomAffineOptions& options)
      : Warping("random_affine", options),
        degrees_(checked_jitter(name(), "degrees", options.degrees, 0, {-360, 360})),
        scale_(checked_bounds(name(), "scale", options.scale, {0.001, 1000})),
        shear_x_(checked_jitter(name(), "shear_x", options.shear_x, 0, {-89, 89})),
        shear_y_(checked_jitter(name(), "shear_y", options.shear_y, 0, {-89, 89})) {
    if (options.translate.empty() || options.translate.size() > 2) {
      fail<UsageError>("random_affine: translate must be a number or [across, down]");
    }
    shift_ = {checked_number(name(), "translate", options.translate.front(), {0, 1}),
              checked_number(name(), "translate", options.translate.back(), {0, 1})};
  }

  bool is_deterministic() const override {
    const auto is_fixed = [](Bounds bounds) { return bounds.low == bounds.high; };
    return std::ranges::all_of(std::array{degrees_, scale_, shear_x_, shear_y_}, is_fixed) &&
           shift_.x == 0 && shift_.y == 0;
  }

 private:
  Projection draw(Size image, const StepCall& call) const override {
    Random draws = random(call);
    const auto angle = [&](Bounds degrees) {
      return portable::radians(draw_within(draws, degrees));
    };
    const auto shift = [&](double reach) {
      return std::nearbyint(draw_within(draws, {-reach, reach}));
    };
    return affine(image, {.angle = angle(degrees_),
                          .shift = {shift(shift_.x * image.width), shift(shift_.y * image.height)},
                          .scale = draw_within(draws, scale_),
                          .shear = {angle(shear_x_), angle(shear_y_)}});
  }

  Bounds degrees_;
  Bounds scale_;
  Bounds shear_x_;
  Bounds shear_y_;
  Point shift_;
};

}  // namespace

Declaration declare_random_affine() {
  return declare<RandomAffineStep>(
      {.class_name = "RandomAffine",
       .group = Group::warps,
       .summary = "Shears, scales, turns and shifts an image at random.",
       .details = "It shears, scales and turns about the centre and then shifts, as torchvision "
                  "does, and keeps the size. Angles are in degrees.",
       .example = "random_affine(15, 0.1, [0.9, 1.1], resample=bilinear)",
       .picture = "The input, and four slanted copies"});
}

}  // namespace detail

RandomAffine::RandomAffine(const RandomAffineOptions& options)
    : Transformer(detail::make_operation<detail::RandomAffineStep>(options)) {}

}  // namespace headrace
