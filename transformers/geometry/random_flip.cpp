#include <array>

#include "headrace/transformers.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"
#include "transformers/geometry/augmenting.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::array<std::string_view, 2> direction_names = {"horizontal", "vertical"};

class RandomFlipStep final : public GeometricStep {
 public:
  static OptionTable table(RandomFlipOptions& options) {
    return {probability_option(options.probability).leading(),
            Option("direction", options.direction, choice_of<FlipDirection>(direction_names),
                   "`horizontal` swaps left and right."),
            sources_option(options.which_sources), masks_option(options.masks)};
  }

  explicit RandomFlipStep(const RandomFlipOptions& options)
      : GeometricStep("random_flip", options),
        probability_(checked_probability(name(), options.probability)),
        direction_(options.direction) {}

  void extend(Route& route, const StepCall& call) const override {
    if (random(call).uniform() >= probability_) return;
    if (direction_ == FlipDirection::horizontal) return route.mirror();
    route.upside_down();
  }

  bool only_augments() const override { return probability_ > 0; }

  /// A flip that is certain is not random, and stays.
  std::shared_ptr<const Operation> for_evaluation() const override {
    return probability_ == 1 ? shared_from_this() : nullptr;
  }

  std::shared_ptr<const Operation> stand_in() const override {
    return idle_geometry(which_sources(), masks());
  }

 private:
  Size output_size(Size input) const override { return input; }

  double probability_;
  FlipDirection direction_;
};

}  // namespace

Declaration declare_random_flip() {
  return declare<RandomFlipStep>(
      {.class_name = "RandomFlip",
       .group = Group::flips_and_padding,
       .summary = "Mirrors an image at random.",
       .details = "Boxes and points are mirrored with it, but left and right joints do not swap "
                  "their places in a list of points.",
       .example = "random_flip | random_flip(0.1, direction=vertical)",
       .picture = "The input, and a flip in each direction"});
}

}  // namespace detail

RandomFlip::RandomFlip(const RandomFlipOptions& options)
    : Transformer(detail::make_operation<detail::RandomFlipStep>(options)) {}

}  // namespace headrace
