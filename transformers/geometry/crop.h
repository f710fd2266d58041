#pragma once

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace::detail {

/// A step that cuts out a window of one size.
class Crop : public GeometricStep {
 public:
  static OptionTable table(Size& window, CropOptions& options) {
    return {Option("height", window.height).required(), Option("width", window.width).required(),
            sources_option(options.which_sources), masks_option(options.masks)};
  }

  Crop(std::string name, Size window, const CropOptions& options)
      : GeometricStep(std::move(name), options), window_(checked(window)) {}

  void extend(Route& route, const StepCall& call) const final {
    const Size spare = spare_in(route.size());
    if (std::min(spare.height, spare.width) < 0) {
      throw DataError(too_small(call.example.origin(), route.size()));
    }
    const Size corner = choose_corner(spare, call);
    route.crop(Window::whole(window_).shifted(corner.height, corner.width));
  }

  bool cuts_off() const final { return true; }
  bool counts_pixels() const final { return true; }

 protected:
  Size window() const { return window_; }

  /// Halves round to even, as in torchvision.
  static Size middle_of(Size spare) {
    const auto half = [](int length) { return length / 2 + (length % 4 == 3 ? 1 : 0); };
    return {half(spare.height), half(spare.width)};
  }

  /// How far down and right the window goes, at most `spare`.
  virtual Size choose_corner(Size spare, const StepCall& call) const = 0;

 private:
  Size output_size(Size input) const final {
    const Size spare = spare_in(input);
    if (input != unknown_size && std::min(spare.height, spare.width) < 0) {
      throw UsageError(too_small("every image", input));
    }
    return window_;
  }

  Size spare_in(Size image) const {
    return {image.height - window_.height, image.width - window_.width};
  }

  std::string too_small(std::string_view image, Size size) const {
    return fmt::format(
        "{}: {} is {}x{}, smaller than the {}x{} window; put minimum_image_dimensions before it",
        name(), image, size.height, size.width, window_.height, window_.width);
  }

  Size window_;
};

}  // namespace headrace::detail
