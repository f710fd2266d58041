#include <algorithm>
#include <array>

#include "headrace/transformers.h"
#include "src/image/color_changes.h"
#include "transformers/color/occasional.h"

namespace headrace {
namespace detail {
namespace {

/// One thing about a color that can be changed.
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
  static OptionTable table(ColorJitterOptions& options) {
    OptionTable rows;
    for (const Property& property : properties) {
      rows.push_back(Option(property.name, options.*property.option).positional());
    }
    return joined(rows,
                  {probability_option(options.probability), sources_option(options.which_sources)});
  }

  explicit ColorJitterStep(const ColorJitterOptions& options)
      : OccasionalStep("color_jitter", options) {
    for (const Property& property : properties) {
      const Bounds bounds = checked_jitter(name(), property.name, options.*property.option,
                                           property.neutral, property.limits);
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

  Shape output_shape(const SourceSpec& image) const override {
    return shape_of_color_bytes(name(), image);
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

  std::vector<Change> changes_;
};

}  // namespace

Declaration declare_color_jitter() {
  return declare<ColorJitterStep>(
      {.class_name = "ColorJitter",
       .group = Group::color,
       .summary = "Changes brightness, contrast, saturation and hue at random.",
       .details =
           "One number is how far a draw may go either way: `brightness=0.4` draws a factor from "
           "0.6 to 1.4, and `hue=0.1` a turn of the color circle from -0.1 to 0.1. Two numbers are "
           "the bounds themselves. Factors are from 0 to 1000, and turns from -0.5 to 0.5.\n\n"
           "It takes uint8 images of 1 or 3 channels. It makes the changes in a random order, with "
           "the bytes of Pillow's `ImageEnhance` and its HSV.",
       .example = "color_jitter(0.4, 0.4, 0.4, 0.1, probability=0.8)",
       .picture = "The input, and four changes of color"});
}

}  // namespace detail

ColorJitter::ColorJitter(const ColorJitterOptions& options)
    : Transformer(detail::make_operation<detail::ColorJitterStep>(options)) {}

}  // namespace headrace
