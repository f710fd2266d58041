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
  return declare<SeveralCrops<5>>("FiveCrop",
                                  "Replaces an image by five views: its top left, top right, "
                                  "bottom left and bottom right corners, and its middle.");
}

Declaration declare_ten_crop() {
  return declare<SeveralCrops<10>>(
      "TenCrop", "The views of `FiveCrop`, and then those of the mirrored image.");
}

}  // namespace detail

FiveCrop::FiveCrop(int height, int width, const TransformerOptions& options)
    : Transformer(
          detail::make_operation<detail::SeveralCrops<5>>(detail::Size{height, width}, options)) {}

TenCrop::TenCrop(int height, int width, const TransformerOptions& options)
    : Transformer(
          detail::make_operation<detail::SeveralCrops<10>>(detail::Size{height, width}, options)) {}

}  // namespace headrace
