#include <algorithm>
#include <cmath>

#include "headrace/transformers.h"
#include "src/base/text/arguments.h"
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

 protected:
  Size size() const { return size_; }
  virtual Window choose_window(Size image, const StepCall& call) const = 0;

 private:
  Size output_size(Size /*input*/) const final { return size_; }

  Size size_;
};

class CenterResizedCropStep final : public ResizedCrop {
 public:
  CenterResizedCropStep(Size size, const ResizeOptions& options)
      : ResizedCrop("center_resized_crop", size, options) {}

  bool is_deterministic() const override { return true; }

 private:
  Window choose_window(Size image, const StepCall& /*call*/) const override {
    const double ratio = static_cast<double>(size().width) / size().height;
    return centred_window(image, {ratio, ratio});
  }

  std::vector<std::string> own_arguments() const override {
    return with_filter({size().height, size().width});
  }
};

class RandomResizedCropStep final : public ResizedCrop {
 public:
  RandomResizedCropStep(Size size, const RandomResizedCropOptions& options)
      : ResizedCrop("random_resized_crop", size, options),
        draw_sides_(name(), options.scale, options.ratio) {}

  std::shared_ptr<const Operation> for_evaluation() const override {
    return std::make_shared<CenterResizedCropStep>(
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

  std::vector<std::string> own_arguments() const override {
    const RandomResizedCropOptions usual;
    return with_filter(ArgumentList{size().height, size().width}
                           .add("scale", draw_sides_.scale(), usual.scale)
                           .add("ratio", draw_sides_.ratio(), usual.ratio));
  }

  RectangleDraw draw_sides_;
};

}  // namespace

Transformer build_center_resized_crop(Arguments& arguments) {
  return CenterResizedCrop{arguments.integer("height"), arguments.integer("width"),
                           read_resize_options(arguments)};
}

Transformer build_random_resized_crop(Arguments& arguments) {
  const RandomResizedCropOptions usual;
  return RandomResizedCrop{
      arguments.integer("height"),
      arguments.integer("width"),
      {read_bounds(arguments, "scale", usual.scale), read_bounds(arguments, "ratio", usual.ratio),
       read_resample(arguments, usual.resample), arguments.words("which_sources"),
       arguments.words("masks"), arguments.flag("reduced_decode", usual.reduced_decode)}};
}

}  // namespace detail

CenterResizedCrop::CenterResizedCrop(int height, int width, const ResizeOptions& options)
    : Transformer(
          std::make_shared<detail::CenterResizedCropStep>(detail::Size{height, width}, options)) {}

RandomResizedCrop::RandomResizedCrop(int height, int width, const RandomResizedCropOptions& options)
    : Transformer(
          std::make_shared<detail::RandomResizedCropStep>(detail::Size{height, width}, options)) {}

}  // namespace headrace
