#include <algorithm>
#include <cmath>

#include "headrace/transformers.h"
#include "transformers/geometry/resampling.h"

namespace headrace {
namespace detail {
namespace {

/// The largest centred window whose width over its height is within `ratio`.
Window centred_window(Size image, Bounds ratio) {
  const auto side = [](double length) {
    return std::max(1, static_cast<int>(std::nearbyint(length)));
  };
  const double own = static_cast<double>(image.width) / image.height;
  Size size = image;
  if (own < ratio.low) size.height = side(image.width / ratio.low);
  if (own > ratio.high) size.width = side(image.height * ratio.high);
  return Window::whole(size).shifted((image.height - size.height) / 2,
                                     (image.width - size.width) / 2);
}

class ResizedCrop : public Resampling {
 public:
  template <typename Options>
  ResizedCrop(std::string name, Size size, const Options& options)
      : Resampling(std::move(name), options), size_(checked(size)) {}

  void extend(Route& route, const StepCall& call) const final {
    route.crop(choose_window(route.size(), call));
    resample(route, size_, call);
  }

  bool cuts_off() const final { return true; }

 protected:
  Size size() const { return size_; }
  virtual Window choose_window(Size image, const StepCall& call) const = 0;

 private:
  Size output_size(Size /*input*/) const final { return size_; }

  Size size_;
};

class CenterResizedCropStep final : public ResizedCrop {
 public:
  static OptionTable table(Size& size, ResizeOptions& options) {
    return joined(size_table(size), filter_table(options));
  }

  CenterResizedCropStep(Size size, const ResizeOptions& options)
      : ResizedCrop("center_resized_crop", size, options) {}

  bool is_deterministic() const override { return true; }

 private:
  Window choose_window(Size image, const StepCall& /*call*/) const override {
    const double ratio = static_cast<double>(size().width) / size().height;
    return centred_window(image, {ratio, ratio});
  }
};

class RandomResizedCropStep final : public ResizedCrop {
 public:
  static OptionTable table(Size& size, RandomResizedCropOptions& options) {
    const OptionTable window = {
        Option("scale", options.scale, "The window's share of the image's area."),
        Option("ratio", options.ratio,
               "The window's width over its height; the logarithm is drawn uniformly.")};
    return joined(joined(size_table(size), window), filter_table(options));
  }

  RandomResizedCropStep(Size size, const RandomResizedCropOptions& options)
      : ResizedCrop("random_resized_crop", size, options),
        draw_sides_(name(), options.scale, options.ratio) {}

  std::shared_ptr<const Operation> for_evaluation() const override {
    return make_operation<CenterResizedCropStep>(
        size(), ResizeOptions{filter(), which_sources(), masks(), reduces_decoding()});
  }

 private:
  Window choose_window(Size image, const StepCall& call) const override {
    Random draws = random(call);
    for (int attempt = 0; attempt < RectangleDraw::tries; ++attempt) {
      const auto [width, height] = draw_sides_(draws, image.area());
      if (!(height >= 1 && height <= image.height && width >= 1 && width <= image.width)) continue;
      const Size window{static_cast<int>(height), static_cast<int>(width)};
      const int top = draws.integer(0, image.height - window.height);
      const int left = draws.integer(0, image.width - window.width);
      return Window::whole(window).shifted(top, left);
    }
    return centred_window(image, draw_sides_.ratio());
  }

  RectangleDraw draw_sides_;
};

}  // namespace

Declaration declare_center_resized_crop() {
  return declare<CenterResizedCropStep>(
      {.class_name = "CenterResizedCrop",
       .group = Group::crops,
       .summary = "Cuts out the largest centred window of a shape, and resamples it.",
       .details = "The window has the proportions of `height` by `width`, so nothing is stretched.",
       .example = "center_resized_crop(224, 224)",
       .picture = "The input, and its middle square"});
}

Declaration declare_random_resized_crop() {
  return declare<RandomResizedCropStep>(
      {.class_name = "RandomResizedCrop",
       .group = Group::crops,
       .summary = "Cuts out a window of random size, shape and place, and resamples it.",
       .details = "It draws as torchvision does. After ten windows that do not fit, it takes the "
                  "largest centred one within `ratio`.\n\n"
                  "Validation data gets `center_resized_crop`. Published ImageNet results usually "
                  "come from `resize(256) | center_crop(224, 224)`, which you must ask for.",
       .example = "random_resized_crop(224, 224) | random_flip",
       .picture = "The input, and five windows resized to 96x96"});
}

}  // namespace detail

CenterResizedCrop::CenterResizedCrop(int height, int width, const ResizeOptions& options)
    : Transformer(detail::make_operation<detail::CenterResizedCropStep>(detail::Size{height, width},
                                                                        options)) {}

RandomResizedCrop::RandomResizedCrop(int height, int width, const RandomResizedCropOptions& options)
    : Transformer(detail::make_operation<detail::RandomResizedCropStep>(detail::Size{height, width},
                                                                        options)) {}

}  // namespace headrace
