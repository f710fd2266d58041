#include "headrace/transformers.h"
#include "src/base/core/fail.h"
#include "src/base/text/arguments.h"
#include "transformers/geometry/filling.h"

namespace headrace {
namespace detail {
namespace {

class RotationStep final : public Filling {
 public:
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
    route.rotate(draw_within(draws, angle_), filter_for(call.source.name),
                 fill_for(call.source.name));
  }

  bool is_deterministic() const override { return angle_.low == angle_.high; }
  bool keeps_values(std::string_view /*source*/) const override { return false; }

  std::shared_ptr<const Operation> for_evaluation() const override {
    return is_deterministic() ? shared_from_this() : nullptr;
  }

 private:
  Size output_size(Size input) const override { return input; }

  std::vector<std::string> own_arguments() const override {
    const Random2DRotationOptions usual;
    ArgumentList list;
    if (angle_.high != usual.maximum_rotation) list.add(angle_.high);
    return with_fills(list.add("resample", filter(), usual.resample)
                          .add("minimum_rotation", angle_.low, -angle_.high));
  }

  Bounds angle_;
};

}  // namespace

Transformer build_random_2d_rotation(Arguments& arguments) {
  const Random2DRotationOptions usual;
  const double maximum = arguments.number("maximum_rotation", usual.maximum_rotation);
  return Random2DRotation({maximum, read_resample(arguments, usual.resample),
                           arguments.number("minimum_rotation", -maximum),
                           arguments.numbers("fill", usual.fill),
                           arguments.number("mask_fill", usual.mask_fill),
                           arguments.words("which_sources"), arguments.words("masks")});
}

}  // namespace detail

Random2DRotation::Random2DRotation(const Random2DRotationOptions& options)
    : Transformer(std::make_shared<detail::RotationStep>(options)) {}

}  // namespace headrace
