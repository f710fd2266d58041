#include "headrace/transformers.h"
#include "transformers/geometry/crop.h"

namespace headrace {
namespace detail {
namespace {

class CenterCropStep final : public Crop {
 public:
  CenterCropStep(Size window, const CropOptions& options) : Crop("center_crop", window, options) {}

  bool is_deterministic() const override { return true; }

 private:
  Size choose_corner(Size spare, const StepCall& /*call*/) const override {
    return middle_of(spare);
  }
};

class RandomCropStep final : public Crop {
 public:
  RandomCropStep(Size window, const CropOptions& options)
      : Crop("random_fixed_size_crop", window, options) {}

  std::shared_ptr<const Operation> for_evaluation() const override {
    return make_operation<CenterCropStep>(window(), CropOptions{which_sources(), masks()});
  }

 private:
  Size choose_corner(Size spare, const StepCall& call) const override {
    Random draws = random(call);
    return {static_cast<int>(draws.integer(0, spare.height)),
            static_cast<int>(draws.integer(0, spare.width))};
  }
};

}  // namespace

Declaration declare_center_crop() {
  return declare<CenterCropStep>(
      {.class_name = "CenterCrop",
       .group = Group::crops,
       .summary = "Cuts out the middle of an image.",
       .details = "An offset of half a pixel rounds to even, as in torchvision. It never pads, so "
                  "a smaller image is an error. Put `minimum_image_dimensions` or `pad_if_smaller` "
                  "before it.",
       .example = "resize(256) | center_crop(224, 224)",
       .picture = "The input, and its middle 64x64 pixels"});
}

Declaration declare_random_fixed_size_crop() {
  return declare<RandomCropStep>(
      {.class_name = "RandomFixedSizeCrop",
       .group = Group::crops,
       .summary = "Cuts out a window of one size at a random place.",
       .details = "Every position that fits is equally likely. It never pads, so a smaller image "
                  "is an error. Put `minimum_image_dimensions` or `pad_if_smaller` before it. "
                  "Validation data gets `center_crop`.\n\n"
                  "A small window of a large photograph often misses its subject, and a model then "
                  "learns little. Resize first, or use `random_resized_crop`.",
       .example = "resize(256) | random_fixed_size_crop(224, 224)",
       .picture = "The input, and six windows of 64x64"});
}

}  // namespace detail

CenterCrop::CenterCrop(int height, int width, const CropOptions& options)
    : Transformer(
          detail::make_operation<detail::CenterCropStep>(detail::Size{height, width}, options)) {}

RandomFixedSizeCrop::RandomFixedSizeCrop(int height, int width, const CropOptions& options)
    : Transformer(
          detail::make_operation<detail::RandomCropStep>(detail::Size{height, width}, options)) {}

}  // namespace headrace
