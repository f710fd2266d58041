// The transformers that give the bytes of Pillow's `ImageOps` and `ImageEnhance.Sharpness`.

#include "src/image/level_changes.h"
#include "transformers/color/in_place.h"

namespace headrace {
namespace detail {
namespace {

class SolarizeStep final : public InPlaceStep {
 public:
  static OptionTable table(double& threshold, ColorOptions& options) {
    return joined({Option("threshold", threshold, "From 0 to 256.").required()},
                  InPlaceStep::table(options));
  }

  SolarizeStep(double threshold, const ColorOptions& options)
      : InPlaceStep("solarize", options, solarize,
                    fixed(checked_number("solarize", "threshold", threshold, {0, 256}))) {
    if (threshold <= 0 || threshold >= 1) return;
    fail<UsageError>(
        "solarize: the threshold is a level from 0 to 256, not a share; {} of the way is {}",
        threshold, 256 * threshold);
  }
};

class PosterizeStep final : public InPlaceStep {
 public:
  static OptionTable table(int& bits, ColorOptions& options) {
    return joined({Option("bits", bits, "From 0 to 8.").required()}, InPlaceStep::table(options));
  }

  PosterizeStep(int bits, const ColorOptions& options)
      : InPlaceStep("posterize", options, posterize,
                    fixed(checked_number("posterize", "bits", bits, {0, 8}))) {}
};

class EqualizeStep final : public InPlaceStep {
 public:
  explicit EqualizeStep(const ColorOptions& options)
      : InPlaceStep("equalize", options, [](const Canvas& image, double) { equalize(image); }) {}
};

class AutocontrastStep final : public InPlaceStep {
 public:
  explicit AutocontrastStep(const ColorOptions& options)
      : InPlaceStep("autocontrast", options,
                    [](const Canvas& image, double) { autocontrast(image); }) {}
};

class InvertStep final : public InPlaceStep {
 public:
  explicit InvertStep(const ColorOptions& options)
      : InPlaceStep("invert", options, solarize, fixed(0)) {}
};

class SharpnessStep final : public InPlaceStep {
 public:
  static OptionTable table(Bounds& factor, ColorOptions& options) {
    return joined({Option("factor", factor).required()}, InPlaceStep::table(options));
  }

  SharpnessStep(Bounds factor, const ColorOptions& options)
      : InPlaceStep("sharpness", options, change_sharpness,
                    checked_bounds("sharpness", "factor", factor, {0, 1000})) {}
};

}  // namespace

Declaration declare_solarize() {
  return declare<SolarizeStep>(
      {.class_name = "Solarize",
       .group = Group::color,
       .summary = "Inverts the levels from `threshold` on.",
       .details =
           "It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.",
       .example = "solarize(128, probability=0.2)",
       .picture = "The input, and the thresholds 224, 128 and 64"});
}

Declaration declare_posterize() {
  return declare<PosterizeStep>(
      {.class_name = "Posterize",
       .group = Group::color,
       .summary = "Keeps the highest `bits` of each level.",
       .details =
           "It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.",
       .example = "posterize(4, probability=0.5)",
       .picture = "The input, and 3, 2 and 1 bits"});
}

Declaration declare_equalize() {
  return declare<EqualizeStep>(
      {.class_name = "Equalize",
       .group = Group::color,
       .summary = "Spreads each channel's levels so that all are about equally common.",
       .details =
           "It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.",
       .example = "equalize(probability=0.5)",
       .picture = "The input, a dull copy, and that copy equalized"});
}

Declaration declare_autocontrast() {
  return declare<AutocontrastStep>(
      {.class_name = "Autocontrast",
       .group = Group::color,
       .summary = "Stretches each channel so that it goes from 0 to 255.",
       .details =
           "It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.",
       .example = "autocontrast(probability=0.5)",
       .picture = "The input, a dull copy, and that copy stretched"});
}

Declaration declare_invert() {
  return declare<InvertStep>(
      {.class_name = "Invert",
       .group = Group::color,
       .summary = "Makes an image its negative.",
       .details =
           "It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.",
       .example = "invert(probability=0.1)",
       .picture = "The input, and its negative"});
}

Declaration declare_sharpness() {
  return declare<SharpnessStep>(
      {.class_name = "Sharpness",
       .group = Group::blur_and_erasing,
       .summary = "Sharpens or smooths an image.",
       .details =
           "A `factor` of 0 smooths it, 1 changes nothing, and more sharpens it. It takes uint8 "
           "images of 1 or 3 channels, and gives the bytes of Pillow's `ImageEnhance`.",
       .example = "sharpness([0.5, 2])",
       .picture = "The input, and the factors 0, 3 and 8"});
}

}  // namespace detail

Solarize::Solarize(double threshold, const ColorOptions& options)
    : Transformer(detail::make_operation<detail::SolarizeStep>(threshold, options)) {}

Posterize::Posterize(int bits, const ColorOptions& options)
    : Transformer(detail::make_operation<detail::PosterizeStep>(bits, options)) {}

Equalize::Equalize(const ColorOptions& options)
    : Transformer(detail::make_operation<detail::EqualizeStep>(options)) {}

Autocontrast::Autocontrast(const ColorOptions& options)
    : Transformer(detail::make_operation<detail::AutocontrastStep>(options)) {}

Invert::Invert(const ColorOptions& options)
    : Transformer(detail::make_operation<detail::InvertStep>(options)) {}

Sharpness::Sharpness(Bounds factor, const ColorOptions& options)
    : Transformer(detail::make_operation<detail::SharpnessStep>(factor, options)) {}

}  // namespace headrace
