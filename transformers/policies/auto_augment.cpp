#include <array>

#include "transformers/policies/policy.h"

namespace headrace {
namespace detail {
namespace {

struct LearntChange {
  ImageChange::Kind kind;
  double probability;
  /// Of ten.
  int bin = 0;
};

struct LearntPair {
  LearntChange first;
  LearntChange second;
};

using LearntPolicy = std::array<LearntPair, 25>;

/// The tables of Cubuk and others, "AutoAugment" (2019), as torchvision has them.
namespace learnt {

using enum ImageChange::Kind;

constexpr LearntPolicy imagenet_policy = {{
    {{posterize, 0.4, 8}, {rotate, 0.6, 9}},
    {{solarize, 0.6, 5}, {autocontrast, 0.6}},
    {{equalize, 0.8}, {equalize, 0.6}},
    {{posterize, 0.6, 7}, {posterize, 0.6, 6}},
    {{equalize, 0.4}, {solarize, 0.2, 4}},
    {{equalize, 0.4}, {rotate, 0.8, 8}},
    {{solarize, 0.6, 3}, {equalize, 0.6}},
    {{posterize, 0.8, 5}, {equalize, 1}},
    {{rotate, 0.2, 3}, {solarize, 0.6, 8}},
    {{equalize, 0.6}, {posterize, 0.4, 6}},
    {{rotate, 0.8, 8}, {saturation, 0.4, 0}},
    {{rotate, 0.4, 9}, {equalize, 0.6}},
    {{equalize, 0}, {equalize, 0.8}},
    {{invert, 0.6}, {equalize, 1}},
    {{saturation, 0.6, 4}, {contrast, 1, 8}},
    {{rotate, 0.8, 8}, {saturation, 1, 2}},
    {{saturation, 0.8, 8}, {solarize, 0.8, 7}},
    {{sharpness, 0.4, 7}, {invert, 0.6}},
    {{shear_x, 0.6, 5}, {equalize, 1}},
    {{saturation, 0.4, 0}, {equalize, 0.6}},
    {{equalize, 0.4}, {solarize, 0.2, 4}},
    {{solarize, 0.6, 5}, {autocontrast, 0.6}},
    {{invert, 0.6}, {equalize, 1}},
    {{saturation, 0.6, 4}, {contrast, 1, 8}},
    {{equalize, 0.8}, {equalize, 0.6}},
}};

constexpr LearntPolicy cifar10_policy = {{
    {{invert, 0.1}, {contrast, 0.2, 6}},
    {{rotate, 0.7, 2}, {shift_x, 0.3, 9}},
    {{sharpness, 0.8, 1}, {sharpness, 0.9, 3}},
    {{shear_y, 0.5, 8}, {shift_y, 0.7, 9}},
    {{autocontrast, 0.5}, {equalize, 0.9}},
    {{shear_y, 0.2, 7}, {posterize, 0.3, 7}},
    {{saturation, 0.4, 3}, {brightness, 0.6, 7}},
    {{sharpness, 0.3, 9}, {brightness, 0.7, 9}},
    {{equalize, 0.6}, {equalize, 0.5}},
    {{contrast, 0.6, 7}, {sharpness, 0.6, 5}},
    {{saturation, 0.7, 7}, {shift_x, 0.5, 8}},
    {{equalize, 0.3}, {autocontrast, 0.4}},
    {{shift_y, 0.4, 3}, {sharpness, 0.2, 6}},
    {{brightness, 0.9, 6}, {saturation, 0.2, 8}},
    {{solarize, 0.5, 2}, {invert, 0}},
    {{equalize, 0.2}, {autocontrast, 0.6}},
    {{equalize, 0.2}, {equalize, 0.6}},
    {{saturation, 0.9, 9}, {equalize, 0.6}},
    {{autocontrast, 0.8}, {solarize, 0.2, 8}},
    {{brightness, 0.1, 3}, {saturation, 0.7, 0}},
    {{solarize, 0.4, 5}, {autocontrast, 0.9}},
    {{shift_y, 0.9, 9}, {shift_y, 0.7, 9}},
    {{autocontrast, 0.9}, {solarize, 0.8, 3}},
    {{equalize, 0.8}, {invert, 0.1}},
    {{shift_y, 0.7, 9}, {autocontrast, 0.9}},
}};

constexpr LearntPolicy svhn_policy = {{
    {{shear_x, 0.9, 4}, {invert, 0.2}},      {{shear_y, 0.9, 8}, {invert, 0.7}},
    {{equalize, 0.6}, {solarize, 0.6, 6}},   {{invert, 0.9}, {equalize, 0.6}},
    {{equalize, 0.6}, {rotate, 0.9, 3}},     {{shear_x, 0.9, 4}, {autocontrast, 0.8}},
    {{shear_y, 0.9, 8}, {invert, 0.4}},      {{shear_y, 0.9, 5}, {solarize, 0.2, 6}},
    {{invert, 0.9}, {autocontrast, 0.8}},    {{equalize, 0.6}, {rotate, 0.9, 3}},
    {{shear_x, 0.9, 4}, {solarize, 0.3, 3}}, {{shear_y, 0.8, 8}, {invert, 0.7}},
    {{equalize, 0.9}, {shift_y, 0.6, 6}},    {{invert, 0.9}, {equalize, 0.6}},
    {{contrast, 0.3, 3}, {rotate, 0.8, 4}},  {{invert, 0.8}, {shift_y, 0, 2}},
    {{shear_y, 0.7, 6}, {solarize, 0.4, 8}}, {{invert, 0.6}, {rotate, 0.8, 4}},
    {{shear_y, 0.3, 7}, {shift_x, 0.9, 3}},  {{shear_x, 0.1, 6}, {invert, 0.6}},
    {{solarize, 0.7, 2}, {shift_y, 0.6, 7}}, {{shear_y, 0.8, 4}, {invert, 0.8}},
    {{shear_x, 0.7, 9}, {shift_y, 0.8, 3}},  {{shear_y, 0.8, 5}, {autocontrast, 0.7}},
    {{shear_x, 0.7, 2}, {invert, 0.1}},
}};

}  // namespace learnt

class AutoAugmentOperation final : public Policy {
 public:
  static OptionTable table(AutoAugmentPolicy& policy, PolicyOptions& options) {
    static constexpr std::array<std::string_view, 3> names = {"imagenet", "cifar10", "svhn"};
    return joined({Option("policy", policy, choice_of<AutoAugmentPolicy>(names),
                          "The data set for which the pairs were learnt.")
                       .leading()},
                  Policy::table(options));
  }

  AutoAugmentOperation(AutoAugmentPolicy policy, const PolicyOptions& options)
      : Policy("auto_augment", 2, drawing(policy), options) {}

 private:
  static Draw drawing(AutoAugmentPolicy policy) {
    return [policy](Size image, Random& draws) {
      constexpr std::array policies = {&learnt::imagenet_policy, &learnt::cifar10_policy,
                                       &learnt::svhn_policy};
      const LearntPolicy& pairs = *policies.at(static_cast<std::size_t>(policy));
      const auto made = [&](const LearntChange& change) {
        if (draws.uniform() >= change.probability) return ImageChange();
        return Strengths{.bins = 10}.at(change.kind, change.bin, image, draws);
      };
      const LearntPair& pair = pairs[draws.integer(0, std::ssize(pairs) - 1)];
      return std::vector{made(pair.first), made(pair.second)};
    };
  }
};

}  // namespace

Declaration declare_auto_augment() {
  return declare<AutoAugmentOperation>(
      {.class_name = "AutoAugment",
       .group = Group::policies,
       .summary = "Makes one of 25 learnt pairs of changes.",
       .details = "It is torchvision's `AutoAugment`. It takes uint8 images of 1 or 3 channels. "
                  "The changes are shears, shifts, turns and changes of color, each with Pillow's "
                  "pixels. Masks, boxes and points follow the image.",
       .example = "auto_augment(cifar10)",
       .picture = "The input, and five learnt pairs"});
}

}  // namespace detail

AutoAugment::AutoAugment(AutoAugmentPolicy policy, const PolicyOptions& options)
    : Transformer(detail::make_operation<detail::AutoAugmentOperation>(policy, options)) {}

}  // namespace headrace
