#include "headrace/transformers.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "transformers/geometry/filling.h"

namespace headrace {
namespace detail {
namespace {

class RotationStep final : public Filling {
 public:
  static OptionTable table(Random2DRotationOptions& options) {
    return joined(
        {Option("maximum_rotation", options.maximum_rotation, "In radians, and anticlockwise.")
             .leading(),
         resample_option(options.resample),
         Option("minimum_rotation", options.minimum_rotation, "By default, as far the other way.")
             .left_out_if(options.minimum_rotation == -options.maximum_rotation)},
        fill_table(options));
  }

  explicit RotationStep(const Random2DRotationOptions& options)
      : Filling("random_2d_rotation", options, options.resample),
        angle_{options.minimum_rotation.value_or(-options.maximum_rotation),
               options.maximum_rotation} {
    // Pi rounded up at any decimal place passes.
    constexpr double half_turn = 3.2;
    if (-half_turn <= angle_.low && angle_.low <= angle_.high && angle_.high <= half_turn) return;
    fail<UsageError>("{}: expected rotations in radians, from -pi to pi, got {} to {}", name(),
                     angle_.low, angle_.high);
  }

  void extend(Route& route, const StepCall& call) const override {
    Random draws = random(call);
    route.rotate(draw_within(draws, angle_), filter_for(call.source), fill_for(call.source));
  }

  bool is_deterministic() const override { return angle_.low == angle_.high; }
  bool only_augments() const override { return true; }
  bool cuts_off() const override { return true; }
  bool keeps_values(const SourceSpec& /*source*/) const override { return false; }

  std::shared_ptr<const Operation> for_evaluation() const override {
    return is_deterministic() ? shared_from_this() : nullptr;
  }

  std::shared_ptr<const Operation> stand_in() const override {
    return Access::impl(
        RandomFlip({.probability = 0, .which_sources = which_sources(), .masks = masks()}));
  }

 private:
  Size output_size(Size input) const override { return input; }

  Bounds angle_;
};

}  // namespace

Declaration declare_random_2d_rotation() {
  return declare<RotationStep>(
      "Random2DRotation", "Turns an image about its centre by a random angle, and keeps its size.");
}

}  // namespace detail

Random2DRotation::Random2DRotation(const Random2DRotationOptions& options)
    : Transformer(detail::make_operation<detail::RotationStep>(options)) {}

}  // namespace headrace
