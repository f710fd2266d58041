#include <algorithm>
#include <cmath>

#include "headrace/geometry_transformers.h"
#include "transformers/geometry/resampling.h"

namespace headrace {
namespace detail {
namespace {

/// Resamples the whole image to the size that `output_size` gives.
class Resizing : public Resampling {
 public:
  using Resampling::Resampling;

  void extend(Route& route, const StepCall& call) const final {
    resample(route, output_size(route.size()), call);
  }

  bool is_deterministic() const final { return true; }
};

class ToMinimum final : public Resizing {
 public:
  static OptionTable table(Size& minimum, MinimumImageDimensionsOptions& options) {
    return joined(size_table(minimum), filter_table(options));
  }

  ToMinimum(Size minimum, const MinimumImageDimensionsOptions& options)
      : Resizing("minimum_image_dimensions", options), minimum_(checked(minimum)) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    const double height = input.height;
    const double width = input.width;
    // Fuel's arithmetic, which at times rounds a side up to one more than the minimum.
    const double factor = std::max({1.0, minimum_.width / width, minimum_.height / height});
    return grown_size(std::ceil(height * factor), std::ceil(width * factor));
  }

  Size minimum_;
};

class ToSize final : public Resizing {
 public:
  static OptionTable table(Size& size, ResizeOptions& options) {
    return joined(size_table(size), filter_table(options));
  }

  ToSize(Size size, const ResizeOptions& options)
      : Resizing("resize", options), size_(checked(size)) {}

 private:
  Size output_size(Size /*input*/) const override { return size_; }

  Size size_;
};

class ToShorterSide final : public Resizing {
 public:
  static OptionTable table(int& length, ResizeOptions& options) {
    return joined(
        {Option("shorter_side", length, "Keeps the proportions; the longer side is rounded down.")
             .required()},
        filter_table(options));
  }

  ToShorterSide(int length, const ResizeOptions& options)
      : Resizing("resize", options), length_(checked({length, length}).height) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    return scaled(input, length_, std::min(input.height, input.width));
  }

  int length_;
};

class ToLongerSide final : public Resizing {
 public:
  static OptionTable table(int& length, ResizeOptions& options) {
    return joined({Option("length", length).required()}, filter_table(options));
  }

  ToLongerSide(int length, const ResizeOptions& options)
      : Resizing("resize_longest_side", options), length_(checked({length, length}).height) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    return scaled(input, length_, std::max(input.height, input.width));
  }

  int length_;
};

CallForm choose_resize_form(const Arguments& arguments) {
  const bool one_length = arguments.count_leading_numbers() == 1 && !arguments.names("width");
  return one_length || arguments.names("shorter_side") ? form_of<ToShorterSide>()
                                                       : form_of<ToSize>();
}

}  // namespace

Declaration declare_minimum_image_dimensions() {
  return declare<ToMinimum>(
      "MinimumImageDimensions",
      "Enlarges an image, keeping its proportions, until it is at least `height` by `width`.");
}

Declaration declare_resize() {
  return {"Resize",
          "Resamples an image to a size, or so that its shorter side has a length.",
          {form_of<ToSize>(), form_of<ToShorterSide>()},
          choose_resize_form};
}

Declaration declare_resize_longest_side() {
  return declare<ToLongerSide>(
      "ResizeLongestSide",
      "Resamples an image so that its longer side has a length. The other is rounded down.");
}

}  // namespace detail

MinimumImageDimensions::MinimumImageDimensions(int height, int width,
                                               const MinimumImageDimensionsOptions& options)
    : Transformer(detail::make_operation<detail::ToMinimum>(detail::Size{height, width}, options)) {
}

Resize::Resize(int height, int width, const ResizeOptions& options)
    : Transformer(detail::make_operation<detail::ToSize>(detail::Size{height, width}, options)) {}

Resize::Resize(int shorter_side, const ResizeOptions& options)
    : Transformer(detail::make_operation<detail::ToShorterSide>(shorter_side, options)) {}

ResizeLongestSide::ResizeLongestSide(int length, const ResizeOptions& options)
    : Transformer(detail::make_operation<detail::ToLongerSide>(length, options)) {}

}  // namespace headrace
