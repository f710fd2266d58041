#include <algorithm>
#include <cmath>

#include "headrace/transformers.h"
#include "src/base/text/arguments.h"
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

  std::vector<std::string> own_arguments() const override {
    return with_filter({minimum_.height, minimum_.width});
  }

  Size minimum_;
};

class ToSize final : public Resizing {
 public:
  ToSize(Size size, const ResizeOptions& options)
      : Resizing("resize", options), size_(checked(size)) {}

 private:
  Size output_size(Size /*input*/) const override { return size_; }

  std::vector<std::string> own_arguments() const override {
    return with_filter({size_.height, size_.width});
  }

  Size size_;
};

class ToShorterSide final : public Resizing {
 public:
  ToShorterSide(int length, const ResizeOptions& options)
      : Resizing("resize", options), length_(checked({length, length}).height) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    // The longer side is rounded down, as in torchvision.
    const double shorter = std::min(input.height, input.width);
    const double length = length_;
    return grown_size(length * input.height / shorter, length * input.width / shorter);
  }

  std::vector<std::string> own_arguments() const override { return with_filter({length_}); }

  int length_;
};

}  // namespace

Transformer build_minimum_image_dimensions(Arguments& arguments) {
  return MinimumImageDimensions{arguments.integer("height"),
                                arguments.integer("width"),
                                {read_resample(arguments, MinimumImageDimensionsOptions().resample),
                                 arguments.words("which_sources"), arguments.words("masks")}};
}

Transformer build_resize(Arguments& arguments) {
  const bool one_length = arguments.count_leading_numbers() == 1 && !arguments.names("width");
  if (one_length || arguments.names("shorter_side")) {
    return Resize{arguments.integer("shorter_side"), read_resize_options(arguments)};
  }
  return Resize{arguments.integer("height"), arguments.integer("width"),
                read_resize_options(arguments)};
}

}  // namespace detail

MinimumImageDimensions::MinimumImageDimensions(int height, int width,
                                               const MinimumImageDimensionsOptions& options)
    : Transformer(std::make_shared<detail::ToMinimum>(detail::Size{height, width}, options)) {}

Resize::Resize(int height, int width, const ResizeOptions& options)
    : Transformer(std::make_shared<detail::ToSize>(detail::Size{height, width}, options)) {}

Resize::Resize(int shorter_side, const ResizeOptions& options)
    : Transformer(std::make_shared<detail::ToShorterSide>(shorter_side, options)) {}

}  // namespace headrace
