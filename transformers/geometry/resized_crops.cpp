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
               "Its width over its height; the logarithm is drawn uniformly.")};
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
      "CenterResizedCrop",
      "Cuts out the largest centred window with the result's proportions, and resamples it.");
}

Declaration declare_random_resized_crop() {
  return declare<RandomResizedCropStep>(
      "RandomResizedCrop",
      "Cuts out a window of random size, shape and place, as torchvision does, and resamples it.");
}

}  // namespace detail

CenterResizedCrop::CenterResizedCrop(int height, int width, const ResizeOptions& options)
    : Transformer(detail::make_operation<detail::CenterResizedCropStep>(detail::Size{height, width},
                                                                        options)) {}

RandomResizedCrop::RandomResizedCrop(int height, int width, const RandomResizedCropOptions& options)
    : Transformer(detail::make_operation<detail::RandomResizedCropStep>(detail::Size{height, width},
                                                                        options)) {}

}  // namespace headrace
