// torchvision's TrivialAugment and RandAugment, which draw from the same changes, and timm's.

#include <array>

#include "transformers/policies/policy.h"
#include "transformers/policies/timm_policy.h"

namespace headrace {
namespace detail {
namespace {

ImageChange::Kind draw_torchvision_kind(Random& draws) {
  using enum ImageChange::Kind;
  static constexpr std::array kinds = {identity,  shear_x,    shear_y,      shift_x,  shift_y,
                                       rotate,    brightness, saturation,   contrast, sharpness,
                                       posterize, solarize,   autocontrast, equalize};
  return draw_kind(kinds, draws);
}

constexpr int torchvision_bins = 31;

class TrivialAugmentPolicy final : public Policy {
 public:
  explicit TrivialAugmentPolicy(const PolicyOptions& options)
      : Policy("trivial_augment", 1, draw, options) {}

 private:
  static std::vector<ImageChange> draw(Size image, Random& draws) {
    constexpr Strengths wide{.bins = torchvision_bins,
                             .shear = 0.99,
                             .shift_pixels = 32,
                             .shift_share = 0,
                             .degrees = 135,
                             .factor = 0.99,
                             .fewest_bits = 2};
    const ImageChange::Kind kind = draw_torchvision_kind(draws);
    const auto bin = static_cast<int>(draws.integer(0, wide.bins - 1));
    return {wide.at(kind, bin, image, draws)};
  }
};

struct OperationsAndMagnitude {
  int operations = 2;
  int magnitude = 9;
};

class TorchvisionRandAugment final : public Policy {
 public:
  static OptionTable table(OperationsAndMagnitude& settings, PolicyOptions& options) {
    return joined(
        {Option("operations", settings.operations, "How many changes an image gets.").positional(),
         Option("magnitude", settings.magnitude, "The strength of the changes, from 0 to 30.")
             .positional()},
        Policy::table(options));
  }

  TorchvisionRandAugment(OperationsAndMagnitude settings, const PolicyOptions& options)
      : Policy("rand_augment",
               checked_number("rand_augment", "operations", settings.operations,
                              {1, most_policy_changes}),
               drawing(settings), options) {
    checked_number(name(), "magnitude", settings.magnitude, {0, torchvision_bins - 1});
  }

 private:
  static Draw drawing(OperationsAndMagnitude settings) {
    return [settings](Size image, Random& draws) {
      std::vector<ImageChange> changes(settings.operations);
      for (ImageChange& change : changes) {
        const ImageChange::Kind kind = draw_torchvision_kind(draws);
        change = Strengths{torchvision_bins}.at(kind, settings.magnitude, image, draws);
      }
      return changes;
    };
  }
};

class TimmRandAugment final : public Policy {
 public:
  static OptionTable table(std::string& config, PolicyOptions& options) {
    return joined(
        {Option("config", config, "timm's text, such as rand-m9-mstd0.5-inc1.").required()},
        Policy::table(options));
  }

  TimmRandAugment(const std::string& config, const PolicyOptions& options)
      : TimmRandAugment(TimmPolicy(config), options) {}

 private:
  TimmRandAugment(const TimmPolicy& policy, const PolicyOptions& options)
      : Policy("rand_augment", policy.operations(), policy, options, {Resample::bilinear, {128}}) {}
};

CallForm choose_rand_augment_form(const Arguments& arguments) {
  const bool starts_with_text =
      arguments.count_leading_numbers() == 0 && arguments.has_more_by_position();
  return starts_with_text || arguments.names("config") ? form_of<TimmRandAugment>()
                                                       : form_of<TorchvisionRandAugment>();
}

}  // namespace

Declaration declare_trivial_augment() {
  return declare<TrivialAugmentPolicy>(
      {.class_name = "TrivialAugment",
       .group = Group::policies,
       .summary = "Makes one random change, of any strength.",
       .details = "It is torchvision's `TrivialAugmentWide`. It takes uint8 images of 1 or 3 "
                  "channels. The changes are shears, shifts, turns and changes of color, each with "
                  "Pillow's pixels. Masks, boxes and points follow the image.\n\n"
                  "torchvision computes its strengths in float32, which can put a shift one pixel, "
                  "or a threshold one level, beside the exact value that Headrace uses.",
       .example = "random_resized_crop(176, 176) | trivial_augment(resample=bilinear)",
       .picture = "The input, and five single changes"});
}

Declaration declare_rand_augment() {
  constexpr Documentation documentation{
      .class_name = "RandAugment",
      .group = Group::policies,
      .summary = "Makes several random changes of one strength.",
      .details =
          "With numbers it is torchvision's `RandAugment`. With a text it is timm's, and takes the "
          "keys `m`, `n`, `p`, `mstd`, `mmax` and `inc`.\n\n"
          "It takes uint8 images of 1 or 3 channels. The changes are shears, shifts, turns and "
          "changes of color, each with Pillow's pixels. Masks, boxes and points follow the image.",
      .example = "random_resized_crop(224, 224) | rand_augment(\"rand-m9-mstd0.5-inc1\")",
      .picture = "The input, and five pairs of changes"};
  return {documentation,
          {form_of<TorchvisionRandAugment>(), form_of<TimmRandAugment>()},
          choose_rand_augment_form};
}

}  // namespace detail

TrivialAugment::TrivialAugment(const PolicyOptions& options)
    : Transformer(detail::make_operation<detail::TrivialAugmentPolicy>(options)) {}

RandAugment::RandAugment(int operations, int magnitude, const PolicyOptions& options)
    : Transformer(detail::make_operation<detail::TorchvisionRandAugment>(
          detail::OperationsAndMagnitude{operations, magnitude}, options)) {}

RandAugment::RandAugment(const std::string& config, const PolicyOptions& options)
    : Transformer(detail::make_operation<detail::TimmRandAugment>(config, options)) {}

}  // namespace headrace
