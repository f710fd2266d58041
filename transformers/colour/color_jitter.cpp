#include <algorithm>
#include <array>

#include "headrace/transformers.h"
#include "src/base/text/arguments.h"
#include "src/image/colour_changes.h"
#include "src/image/shape.h"
#include "transformers/colour/occasional.h"

namespace headrace {
namespace detail {
namespace {

/// One thing about a colour that can be changed.
struct Property {
  std::string_view name;
  Jitter ColorJitterOptions::*option;
  void (*change)(const Canvas& image, double amount);
  /// The amount that changes nothing.
  double neutral;
  Bounds limits;
};

/// At the upper limit, one level's difference has long been enough to saturate.
constexpr Bounds factor_limits{0, 1000};

constexpr std::array<Property, 4> properties = {{
    {"brightness", &ColorJitterOptions::brightness, change_brightness, 1, factor_limits},
    {"contrast", &ColorJitterOptions::contrast, change_contrast, 1, factor_limits},
    {"saturation", &ColorJitterOptions::saturation, change_saturation, 1, factor_limits},
    {"hue", &ColorJitterOptions::hue, change_hue, 0, {-0.5, 0.5}},
}};

class ColorJitterStep final : public OccasionalStep {
 public:
  explicit ColorJitterStep(const ColorJitterOptions& options)
      : OccasionalStep("color_jitter", options), options_(options) {
    for (const Property& property : properties) {
      const Bounds bounds = bounds_for(property, options.*property.option);
      if (bounds != Bounds{property.neutral, property.neutral})
        changes_.push_back({&property, bounds});
    }
    if (changes_.empty()) {
      fail<UsageError>(
          "color_jitter: give at least one of brightness, contrast, saturation and hue");
    }
  }

 private:
  struct Change {
    const Property* property;
    Bounds bounds;
  };

  Bounds bounds_for(const Property& property, const Jitter& jitter) const {
    if (const auto* bounds = std::get_if<Bounds>(&jitter)) {
      return checked_bounds(name(), property.name, *bounds, property.limits);
    }
    const double reach = std::get<double>(jitter);
    const double most = property.limits.high - property.neutral;
    if (!(reach >= 0 && reach <= most)) {
      fail<UsageError>("color_jitter: {} must be from 0 to {}, got {}", property.name, most, reach);
    }
    return {std::max(property.neutral - reach, property.limits.low), property.neutral + reach};
  }

  Shape output_shape(const SourceSpec& image) const override {
    if (image.dtype != DType::uint8) {
      fail<UsageError>("color_jitter: expected uint8, got '{}'; put it before what converts that",
                       to_string(image));
    }
    require_grey_or_rgb(name(), channels_of(image.shape));
    return image.shape;
  }

  Tensor change(Tensor image, Random& draws) const override {
    std::vector<Change> waiting = changes_;
    while (!waiting.empty()) {
      const auto next = waiting.begin() + draws.integer(0, std::ssize(waiting) - 1);
      next->property->change(Canvas::of(image), draw_within(draws, next->bounds));
      waiting.erase(next);
    }
    return image;
  }

  /// With several changes, their order is random.
  bool is_fixed() const override {
    return changes_.size() == 1 && changes_[0].bounds.low == changes_[0].bounds.high;
  }

  std::vector<std::string> arguments() const override {
    ArgumentList list;
    for (const Property& property : properties) {
      list.add(property.name, options_.*property.option, Jitter(0.0));
    }
    return list.add("probability", probability(), 1.0).parts();
  }

  ColorJitterOptions options_;
  std::vector<Change> changes_;
};

}  // namespace

Transformer build_color_jitter(Arguments& arguments) {
  ColorJitterOptions options;
  for (const Property& property : properties) {
    const std::vector<double> numbers = arguments.numbers(property.name, {0});
    options.*property.option =
        numbers.size() == 1 ? Jitter(numbers[0]) : Jitter(bounds_of(property.name, numbers));
  }
  options.probability = arguments.number("probability", options.probability);
  options.which_sources = arguments.words("which_sources");
  return ColorJitter(options);
}

}  // namespace detail

ColorJitter::ColorJitter(const ColorJitterOptions& options)
    : Transformer(std::make_shared<detail::ColorJitterStep>(options)) {}

}  // namespace headrace
