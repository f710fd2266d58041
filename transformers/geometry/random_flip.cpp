#include <array>

#include "headrace/transformers.h"
#include "src/base/text/arguments.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::array<std::string_view, 2> direction_names = {"horizontal", "vertical"};

class RandomFlipStep final : public GeometricStep {
 public:
  explicit RandomFlipStep(const RandomFlipOptions& options)
      : GeometricStep("random_flip", options),
        probability_(checked_probability(name(), options.probability)),
        direction_(options.direction) {}

  void extend(Route& route, const StepCall& call) const override {
    if (random(call).uniform() >= probability_) return;
    if (direction_ == FlipDirection::horizontal) return route.mirror();
    route.upside_down();
  }

  /// A flip that is certain is not random, and stays.
  std::shared_ptr<const Operation> for_evaluation() const override {
    return probability_ == 1 ? shared_from_this() : nullptr;
  }

 private:
  Size output_size(Size input) const override { return input; }

  std::vector<std::string> own_arguments() const override {
    const RandomFlipOptions usual;
    std::vector<std::string> parts;
    if (probability_ != usual.probability) parts.push_back(number_text(probability_));
    if (direction_ != usual.direction) parts.emplace_back("direction=vertical");
    return parts;
  }

  double probability_;
  FlipDirection direction_;
};

}  // namespace

Transformer build_random_flip(Arguments& arguments) {
  const RandomFlipOptions usual;
  return RandomFlip({arguments.number("probability", usual.probability),
                     arguments.choice<FlipDirection>("direction", direction_names, usual.direction),
                     arguments.words("which_sources"), arguments.words("masks")});
}

}  // namespace detail

RandomFlip::RandomFlip(const RandomFlipOptions& options)
    : Transformer(std::make_shared<detail::RandomFlipStep>(options)) {}

}  // namespace headrace
