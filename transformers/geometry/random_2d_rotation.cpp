#include "headrace/transformers.h"
#include "src/base/core/fail.h"
#include "transformers/geometry/warping.h"

namespace headrace {
namespace detail {
namespace {

class RotationStep final : public Warping {
 public:
  static OptionTable table(Random2DRotationOptions& options) {
    return joined(
        {Option("maximum_rotation", options.maximum_rotation, "The largest angle.").leading(),
         resample_option(options.resample),
         Option("minimum_rotation", options.minimum_rotation,
                "The smallest angle; by default `-maximum_rotation`.")
             .left_out_if(options.minimum_rotation == -options.maximum_rotation)},
        fill_table(options));
  }

  explicit RotationStep(const Random2DRotationOptions& options)
      : Warping("random_2d_rotation", options),
        angle_{options.minimum_rotation.value_or(-options.maximum_rotation),
               options.maximum_rotation} {
    // Pi rounded up at any decimal place passes.
    constexpr double half_turn = 3.2;
    if (-half_turn <= angle_.low && angle_.low <= angle_.high && angle_.high <= half_turn) return;
    fail<UsageError>("{}: expected rotations in radians, from -pi to pi, got {} to {}", name(),
                     angle_.low, angle_.high);
  }

  bool is_deterministic() const override { return angle_.low == angle_.high; }

 private:
  Projection draw(Size image, const StepCall& call) const override {
    Random draws = random(call);
    return rotation(image, draw_within(draws, angle_));
  }

  Bounds angle_;
};

}  // namespace

Declaration declare_random_2d_rotation() {
  return declare<RotationStep>(
      {.class_name = "Random2DRotation",
       .group = Group::warps,
       .summary = "Turns an image about its centre by a random angle, in radians.",
       .details = "It keeps the size, and gives the pixels of Pillow's `Image.rotate`. Angles are "
                  "in radians and anticlockwise, as in Fuel, so 15 degrees are 0.26. For degrees, "
                  "use `random_affine`.",
       .example = "random_2d_rotation(0.26, resample=bilinear)",
       .picture = "The input, and four turns of up to 0.6"});
}

}  // namespace detail

Random2DRotation::Random2DRotation(const Random2DRotationOptions& options)
    : Transformer(detail::make_operation<detail::RotationStep>(options)) {}

}  // namespace headrace
