#include "headrace/recipes.h"

#include <algorithm>
#include <array>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

/// In its texts, {size} is the side of the result. `recipe_text` fills in the other names.
struct Recipe {
  std::string_view name;
  std::string_view summary;
  /// 0 if it keeps each image's own.
  int size;
  /// A second length, at that size. It grows in proportion.
  int resize;
  std::string_view training;
  std::string_view evaluation;
  std::string_view differences{};
};

constexpr std::string_view bilinear_centre =
    "resize({resize}) | center_crop({size}, {size}) | {floats}";
constexpr std::string_view bicubic_centre =
    "resize({resize}, bicubic) | center_crop({size}, {size}) | {floats}";
// torchvision's detection models resize and normalize by themselves.
constexpr std::string_view only_scaled = "scale_and_shift(1/255, 0)";

constexpr auto recipes = std::to_array<Recipe>({
    {"torchvision", "torchvision's first for ImageNet: a random resized crop and a flip.", 224, 256,
     "random_resized_crop({size}, {size}) | random_flip | {floats}", bilinear_centre},
    {"torchvision_v2", "torchvision's second: TrivialAugment, erasing, and Mixup or CutMix.", 224,
     232,
     "random_resized_crop({fewer}, {fewer}) | random_flip | trivial_augment(bilinear) | {floats}"
     " | random_erasing(0.1) | one_of(mixup(0.2, label_smoothing=0.1), "
     "cut_mix(label_smoothing=0.1))",
     bilinear_centre,
     "The original also repeats each example 4 times, for which there is `RepeatedScheme`."},
    {"timm", "timm's default: a crop, a flip and a color jitter.", 224, 256,
     "random_resized_crop({size}, {size}) | random_flip | color_jitter(0.4, 0.4, 0.4) | {floats}",
     bilinear_centre,
     "It resamples bilinearly, where timm's script draws between bilinear and bicubic."},
    {"deit", "DeiT's: RandAugment, erasing with noise, and Mixup or CutMix.", 224, 256,
     "random_resized_crop({size}, {size}, resample=bicubic) | random_flip"
     " | rand_augment(\"rand-m9-mstd0.5-inc1\", bicubic, fill=[124, 116, 104]) | {floats}"
     " | random_erasing(0.25, scale=[0.02, 1/3], ratio=[0.3, 10/3], noise=true)"
     " | one_of(mixup(0.8, label_smoothing=0.1), cut_mix(label_smoothing=0.1))",
     bicubic_centre,
     "The original also repeats each example 3 times, for which there is `RepeatedScheme`."},
    {"deit3", "DeiT III's: grey, solarizing or blur, a jitter, and Mixup or CutMix.", 224, 224,
     "random_resized_crop({size}, {size}, resample=bicubic) | random_flip"
     " | one_of(grayscale(3), solarize(128), gaussian_blur(13)) | color_jitter(0.3, 0.3, 0.3)"
     " | {floats} | one_of(mixup(0.8), cut_mix)",
     bicubic_centre,
     "It blurs with a true Gaussian, where the original has Pillow's approximation by boxes. The "
     "original also repeats each example 3 times, for which there is `RepeatedScheme`."},
    {"mae", "MAE's: a bicubic crop of 20% or more, and a flip.", 224, 256,
     "random_resized_crop({size}, {size}, scale=[0.2, 1], resample=bicubic) | random_flip"
     " | {floats}",
     bicubic_centre},
    {"simclr", "SimCLR's: two views with strong jitter, grey and blur.", 224, 256,
     "views(random_resized_crop({size}, {size}, resample=bicubic) | random_flip"
     " | color_jitter(0.8, 0.8, 0.8, 0.2, probability=0.8) | grayscale(probability=0.2)"
     " | gaussian_blur({tenth}, probability=0.5), counts=2) | {floats}",
     bicubic_centre},
    {"dino", "DINO's: two global views, and eight local ones of 96 pixels.", 224, 96,
     "views(random_resized_crop({size}, {size}, scale=[0.4, 1], resample=bicubic) | {dino}"
     " | gaussian_blur(13),"
     " random_resized_crop({size}, {size}, scale=[0.4, 1], resample=bicubic) | {dino}"
     " | gaussian_blur(13, probability=0.1) | solarize(128, 0.2),"
     " random_resized_crop({resize}, {resize}, scale=[0.05, 0.4], resample=bicubic) | {dino}"
     " | gaussian_blur(13, probability=0.5),"
     " names=[global_0, global_1, local], counts=[1, 1, 8]) | {floats}",
     "resize({usual}, bicubic) | center_crop({size}, {size}) | {floats}",
     "It blurs with a true Gaussian, where the original has Pillow's approximation by boxes."},
    {"clip", "CLIP's: a bicubic crop of 90% or more, with CLIP's means.", 224, 224,
     "random_resized_crop({size}, {size}, scale=[0.9, 1], resample=bicubic) | {clip}",
     "resize({resize}, bicubic) | center_crop({size}, {size}) | {clip}"},
    {"segmentation", "torchvision's for masks: a random size, a flip and a crop of 480.", 480, 520,
     "random_resize({half}, {twice}) | random_flip | pad_if_smaller({size}, {size}, mask_fill=255)"
     " | random_fixed_size_crop({size}, {size}) | {floats}",
     "resize({resize}) | {floats}"},
    {"detection", "torchvision's default for boxes: a flip.", 0, 0,
     "random_flip | scale_and_shift(1/255, 0)", only_scaled},
    {"detection_multiscale", "A shorter side from 480 to 800 and a flip, for boxes.", 0, 0,
     "random_resize(480, 800, step=32, longest_side=1333) | random_flip"
     " | scale_and_shift(1/255, 0)",
     only_scaled},
    {"detection_lsj", "Large-scale jitter, a crop of 1,024 and a flip, for boxes.", 1024, 0,
     "scale_jitter({size}, {size}) | pad_if_smaller({size}, {size}, fill=[123, 117, 104])"
     " | random_fixed_size_crop({size}, {size}) | random_flip | scale_and_shift(1/255, 0)",
     only_scaled},
    {"ssd", "SSD's: changes of color, a zoom out, the IoU crop and a flip.", 0, 0,
     "color_jitter(0.125, probability=0.5)"
     " | one_of(color_jitter(contrast=0.5, probability=0.5) | {tint},"
     " {tint} | color_jitter(contrast=0.5, probability=0.5)) | shuffle_channels(0.5)"
     " | random_zoom_out(fill=[123, 117, 104]) | random_iou_crop | random_flip"
     " | scale_and_shift(1/255, 0)",
     only_scaled},
    {"ssdlite", "SSDlite's: the IoU crop and a flip.", 0, 0,
     "random_iou_crop | random_flip | scale_and_shift(1/255, 0)", only_scaled},
});

std::string recipe_text(const Recipe& recipe, const RecipeOptions& options) {
  const int size = options.size.value_or(recipe.size);
  const int resize = recipe.resize * size / std::max(recipe.size, 1);
  return fmt::format(
      fmt::runtime(options.evaluation ? recipe.evaluation : recipe.training),
      fmt::arg("size", size), fmt::arg("resize", resize), fmt::arg("half", resize / 2),
      fmt::arg("twice", 2 * resize), fmt::arg("usual", size * 256 / 224),
      fmt::arg("fewer", size * 176 / 224), fmt::arg("tenth", size / 10 | 1),
      fmt::arg(
          "floats",
          "scale_and_shift(1/255, 0) | normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])"),
      fmt::arg("clip",
               "scale_and_shift(1/255, 0) | normalize([0.48145466, 0.4578275, 0.40821073], "
               "[0.26862954, 0.26130258, 0.27577711])"),
      fmt::arg("dino",
               "random_flip | color_jitter(0.4, 0.4, 0.2, 0.1, probability=0.8) | "
               "grayscale(probability=0.2)"),
      fmt::arg("tint",
               "color_jitter(saturation=0.5, probability=0.5) | color_jitter(hue=0.05, "
               "probability=0.5)"));
}

OptionTable recipe_table(std::string& name, RecipeOptions& options) {
  return {
      Option("name", name).required(),
      Option(
          "size", options.size,
          "The side of the images, in place of the recipe's own. Its other lengths grow with it."),
      Option("evaluation", options.evaluation, "Gives the pipeline for validation data.")};
}

}  // namespace

Declaration declare_recipe() {
  constexpr Documentation documentation{
      .class_name = "recipe",
      .group = Group::recipes,
      .summary = "Expands to the transformers of a well-known recipe.",
      .details =
          "A recipe has the distributions of its original, but not its sequence of random numbers. "
          "It ends in float32, scaled and normalized as the original is. Those for boxes only "
          "scale to the range from 0 to 1, since torchvision's detection models resize and "
          "normalize by themselves.",
      .example = "recipe(timm, size=160)"};
  return {documentation, {form_of(recipe_table, recipe)}};
}

}  // namespace detail

std::vector<RecipeDescription> describe_recipes() {
  std::vector<RecipeDescription> all;
  all.reserve(detail::recipes.size());
  for (const detail::Recipe& each : detail::recipes) {
    all.push_back(
        {std::string(each.name), std::string(each.summary), std::string(each.differences)});
  }
  return all;
}

Pipeline recipe(std::string_view name, const RecipeOptions& options) {
  using namespace detail;
  const auto* found = std::ranges::find(recipes, name, &Recipe::name);
  if (found == recipes.end()) {
    std::vector<std::string_view> names(recipes.size());
    std::ranges::transform(recipes, names.begin(), &Recipe::name);
    fail<UsageError>("recipe: {}", unknown_name("recipe", name, names));
  }
  if (options.size && found->size == 0) fail<UsageError>("recipe: {} has no size to change", name);
  checked_number("recipe", "size", options.size.value_or(224), {8, 4096});
  return parse_pipeline(recipe_text(*found, options));
}

}  // namespace headrace
