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
      {.class_name = "MinimumImageDimensions",
       .group = Group::resizing,
       .summary = "Enlarges an image until it is at least `height` by `width`.",
       .details = "It keeps the proportions. For an image of h by w, each side becomes `ceil(side "
                  "* max(1, height / h, width / w))`, computed in double. As in Fuel, the rounding "
                  "can give one pixel more than the minimum.",
       .example = "minimum_image_dimensions(224, 224) | random_fixed_size_crop(224, 224)"});
}

Declaration declare_resize() {
  constexpr Documentation documentation{
      .class_name = "Resize",
      .group = Group::resizing,
      .summary = "Resamples an image to a size, or to a length of its shorter side.",
      .details =
          "On uint8, every filter gives exactly the bytes of Pillow's `Image.resize`. Floats are "
          "resampled without rounding or clamping, uint16 is rounded, and other types take only "
          "the nearest filter. No transformer makes an image of more than 2^28 pixels.\n\n"
          "With `reduced_decode`, the window stays where it was, so a mask still lines up, and the "
          "bytes are the same from a folder, the cache and a pack. Grey, 4:4:4 and 4:2:0 JPEGs "
          "give the pixels of Pillow's `draft` followed by its resize with a box. Other formats, "
          "and JPEGs in CMYK, in RGB or with rare samplings, are decoded in full.",
      .example = "resize(256) | center_crop(224, 224)",
      .picture =
          "The input, and a copy of 12x16 pixels enlarged with nearest, bilinear, bicubic and "
          "lanczos"};
  return {documentation, {form_of<ToSize>(), form_of<ToShorterSide>()}, choose_resize_form};
}

Declaration declare_resize_longest_side() {
  return declare<ToLongerSide>(
      {.class_name = "ResizeLongestSide",
       .group = Group::resizing,
       .summary = "Resamples an image so that its longer side has a length.",
       .details = "It keeps the proportions, and rounds the shorter side down. The filters are "
                  "those of `resize`.",
       .example = "resize_longest_side(640) | pad_to_size(640, 640)",
       .picture = "The input, and the lengths 96 and 48"});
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
