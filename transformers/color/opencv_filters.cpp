// The transformers that OpenCV carries out.

#include "src/base/core/portable_math.h"
#include "src/image/clahe.h"
#include "src/image/opencv.h"
#include "transformers/color/in_place.h"

namespace headrace {
namespace detail {
namespace {

constexpr int longest_filter = 101;

class ClaheStep final : public InPlaceStep {
 public:
  static OptionTable table(ClaheOptions& options) {
    return {
        Option("clip_limit", options.clip_limit, "How many times its even share a level may count.")
            .positional(),
        Option("tiles", options.tiles, "How many tiles there are, down and across.").positional(),
        probability_option(options.probability), sources_option(options.which_sources)};
  }

  explicit ClaheStep(const ClaheOptions& options)
      : InPlaceStep("clahe", options,
                    in_tiles(checked_number("clahe", "tiles", options.tiles, {1, 64})),
                    checked_bounds("clahe", "clip_limit", options.clip_limit, {0.01, 256})) {}

 private:
  static Change in_tiles(int tiles) {
    return [tiles](const Canvas& image, double limit) { clahe(image, limit, tiles); };
  }
};

class MedianBlurStep final : public InPlaceStep {
 public:
  static OptionTable table(int& kernel_size, ColorOptions& options) {
    return joined(
        {Option("kernel_size", kernel_size, "The square's side, which is odd.").required()},
        InPlaceStep::table(options));
  }

  MedianBlurStep(int kernel_size, const ColorOptions& options)
      : InPlaceStep("median_blur", options, blur,
                    fixed(checked_odd("median_blur", "kernel_size", kernel_size, longest_filter))) {
  }

 private:
  static void blur(const Canvas& image, double kernel_size) {
    opencv().median_blur(image, static_cast<int>(kernel_size));
  }
};

class MotionBlurStep final : public InPlaceStep {
 public:
  static OptionTable table(int& length, MotionBlurOptions& options) {
    return {Option("length", length, "The line's length in pixels, which is odd.").required(),
            Option("degrees", options.degrees,
                   "The line's direction, anticlockwise from the horizontal."),
            probability_option(options.probability), sources_option(options.which_sources)};
  }

  MotionBlurStep(int length, const MotionBlurOptions& options)
      : InPlaceStep("motion_blur", options,
                    reaching(checked_odd("motion_blur", "length", length, longest_filter) / 2),
                    checked_bounds("motion_blur", "degrees", options.degrees, {-360, 360})) {}

 private:
  static Change reaching(int reach) {
    return [reach](const Canvas& image, double degrees) {
      const auto [cosine, sine] = portable::direction(portable::radians(degrees));
      opencv().motion_blur(image, {reach * cosine, -reach * sine});
    };
  }
};

}  // namespace

Declaration declare_clahe() {
  return declare<ClaheStep>(
      {.class_name = "Clahe",
       .group = Group::color,
       .summary = "Equalizes each tile of an image, with a limit on the contrast.",
       .details = "It takes uint8 images of 1 or 3 channels, and uses OpenCV's CLAHE. Of RGB, it "
                  "changes the lightness in CIELAB.",
       .example = "clahe([1, 4], probability=0.5)",
       .picture = "The input, a dull copy, and that copy equalized in tiles"});
}

Declaration declare_median_blur() {
  return declare<MedianBlurStep>(
      {.class_name = "MedianBlur",
       .group = Group::blur_and_erasing,
       .summary = "Gives each pixel the median of a square around it.",
       .details =
           "It takes uint8 images of 1 or 3 channels, and uses OpenCV. The side is at most 101.",
       .example = "median_blur(5, probability=0.1)",
       .picture = "The input, and squares of 3, 7 and 13 pixels"});
}

Declaration declare_motion_blur() {
  return declare<MotionBlurStep>(
      {.class_name = "MotionBlur",
       .group = Group::blur_and_erasing,
       .summary = "Gives each pixel the mean along a line through it.",
       .details =
           "It takes uint8 images of 1 or 3 channels, and uses OpenCV. The length is at most 101.",
       .example = "motion_blur(7, probability=0.2)",
       .picture = "The input, smeared in four directions"});
}

}  // namespace detail

Clahe::Clahe(const ClaheOptions& options)
    : Transformer(detail::make_operation<detail::ClaheStep>(options)) {}

MedianBlur::MedianBlur(int kernel_size, const ColorOptions& options)
    : Transformer(detail::make_operation<detail::MedianBlurStep>(kernel_size, options)) {}

MotionBlur::MotionBlur(int length, const MotionBlurOptions& options)
    : Transformer(detail::make_operation<detail::MotionBlurStep>(length, options)) {}

}  // namespace headrace
