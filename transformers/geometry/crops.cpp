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
  return declare<CenterCropStep>("CenterCrop", "Cuts out the middle of an image.");
}

Declaration declare_random_fixed_size_crop() {
  return declare<RandomCropStep>("RandomFixedSizeCrop",
                                 "Cuts out a window; every position that fits is equally likely.");
}

}  // namespace detail

CenterCrop::CenterCrop(int height, int width, const CropOptions& options)
    : Transformer(
          detail::make_operation<detail::CenterCropStep>(detail::Size{height, width}, options)) {}

RandomFixedSizeCrop::RandomFixedSizeCrop(int height, int width, const CropOptions& options)
    : Transformer(
          detail::make_operation<detail::RandomCropStep>(detail::Size{height, width}, options)) {}

}  // namespace headrace
