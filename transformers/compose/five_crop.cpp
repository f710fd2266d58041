#include "headrace/geometry_transformers.h"
#include "src/stream/example_operations.h"
#include "transformers/geometry/crop.h"

namespace headrace {
namespace detail {
namespace {

/// One of the four corners, in reading order, or else the middle.
class PlacedCrop final : public Crop {
 public:
  PlacedCrop(std::string name, Size window, int place)
      : Crop(std::move(name), window, {}), place_(place) {}

  bool is_deterministic() const override { return true; }
  bool is_part() const override { return true; }

 private:
  Size choose_corner(Size spare, const StepCall& /*call*/) const override {
    if (place_ == 4) return middle_of(spare);
    return {place_ / 2 * spare.height, place_ % 2 * spare.width};
  }

  int place_;
};

template <int count>
class SeveralCrops final : public Branching {
 public:
  static OptionTable table(Size& window, TransformerOptions& options) {
    return {Option("height", window.height).required(), Option("width", window.width).required(),
            sources_option(options.which_sources, "The image, where there are several.")};
  }

  SeveralCrops(Size window, const TransformerOptions& options)
      : Branching(count == 5 ? "five_crop" : "ten_crop", options.which_sources) {
    std::vector<Transformer> crops;
    for (int place = 0; place < 5; ++place) {
      crops.push_back(
          Access::make<Transformer>(std::make_shared<const PlacedCrop>(name(), window, place)));
      views_.push_back({crops.back(), {}});
    }
    const RandomFlip mirror({.probability = 1});
    for (int place = 5; place < count; ++place) views_.push_back({mirror | crops[place - 5], {}});
  }

  const std::vector<View>& views() const override { return views_; }

 private:
  std::vector<View> views_;
};

}  // namespace

Declaration declare_five_crop() {
  return declare<SeveralCrops<5>>(
      {.class_name = "FiveCrop",
       .group = Group::crops,
       .summary = "Replaces an image by five views: its corners and its middle.",
       .details = "The views are the top left, top right, bottom left and bottom right corners, "
                  "and then the middle. They are named as those of `views` are, from `features_0` "
                  "on. It never pads, so a smaller image is an error. Put "
                  "`minimum_image_dimensions` or `pad_if_smaller` before it.",
       .example = "resize(256) | five_crop(224, 224)",
       .picture = "The input, its corners and its middle"});
}

Declaration declare_ten_crop() {
  return declare<SeveralCrops<10>>(
      {.class_name = "TenCrop",
       .group = Group::crops,
       .summary = "Replaces an image by ten views: five crops, and five mirrored ones.",
       .details = "It gives the views of `five_crop`, and then those of the mirrored image.",
       .example = "resize(256) | ten_crop(224, 224)",
       .picture = "The input, five windows, and five mirrored ones"});
}

}  // namespace detail

FiveCrop::FiveCrop(int height, int width, const TransformerOptions& options)
    : Transformer(
          detail::make_operation<detail::SeveralCrops<5>>(detail::Size{height, width}, options)) {}

TenCrop::TenCrop(int height, int width, const TransformerOptions& options)
    : Transformer(
          detail::make_operation<detail::SeveralCrops<10>>(detail::Size{height, width}, options)) {}

}  // namespace headrace
