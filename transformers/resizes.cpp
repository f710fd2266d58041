#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "src/stream/step.h"
#include "transformers/registry.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::array<std::string_view, 3> resample_names = {"nearest", "bilinear", "bicubic"};

/// Resamples to the size that `output_size` gives.
class Resampling : public GeometricStep {
 public:
  template <typename Options>
  Resampling(std::string name, const Options& options)
      : GeometricStep(std::move(name), options.which_sources),
        filter_(options.resample),
        usual_filter_(Options().resample) {}

  void extend(Route& route, const StepCall& /*call*/) const final {
    route.resample(output_size(route.size()), filter_);
  }

  bool is_deterministic() const final { return true; }
  bool interpolates() const final { return filter_ != Resample::nearest; }

 protected:
  std::vector<std::string> with_filter(std::initializer_list<int> lengths) const {
    std::vector<std::string> parts;
    for (const int length : lengths) parts.push_back(std::to_string(length));
    if (filter_ != usual_filter_) {
      parts.push_back(fmt::format("resample={}", resample_names.at(static_cast<int>(filter_))));
    }
    return parts;
  }

 private:
  Resample filter_;
  Resample usual_filter_;
};

class ToMinimum final : public Resampling {
 public:
  ToMinimum(Size minimum, const MinimumImageDimensionsOptions& options)
      : Resampling("minimum_image_dimensions", options), minimum_(checked(minimum)) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    const double height = input.height;
    const double width = input.width;
    // Fuel's arithmetic, which at times rounds a side up to one more than the minimum.
    const double factor = std::max({1.0, minimum_.width / width, minimum_.height / height});
    return grown_size(std::ceil(height * factor), std::ceil(width * factor));
  }

  std::vector<std::string> arguments() const override {
    return with_filter({minimum_.height, minimum_.width});
  }

  Size minimum_;
};

class ToSize final : public Resampling {
 public:
  ToSize(Size size, const ResizeOptions& options)
      : Resampling("resize", options), size_(checked(size)) {}

 private:
  Size output_size(Size /*input*/) const override { return size_; }

  std::vector<std::string> arguments() const override {
    return with_filter({size_.height, size_.width});
  }

  Size size_;
};

class ToShorterSide final : public Resampling {
 public:
  ToShorterSide(int length, const ResizeOptions& options)
      : Resampling("resize", options), length_(checked({length, length}).height) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    // The longer side is rounded down, as in torchvision.
    const double shorter = std::min(input.height, input.width);
    const double length = length_;
    return grown_size(length * input.height / shorter, length * input.width / shorter);
  }

  std::vector<std::string> arguments() const override { return with_filter({length_}); }

  int length_;
};

template <typename Options>
Options read_options(Arguments& arguments) {
  return {arguments.choice<Resample>("resample", resample_names, Options().resample),
          arguments.words("which_sources")};
}

}  // namespace

Transformer build_minimum_image_dimensions(Arguments& arguments) {
  return MinimumImageDimensions{arguments.integer("height"), arguments.integer("width"),
                                read_options<MinimumImageDimensionsOptions>(arguments)};
}

Transformer build_resize(Arguments& arguments) {
  const bool one_length = arguments.count_leading_numbers() == 1 && !arguments.names("width");
  if (one_length || arguments.names("shorter_side")) {
    return Resize{arguments.integer("shorter_side"), read_options<ResizeOptions>(arguments)};
  }
  return Resize{arguments.integer("height"), arguments.integer("width"),
                read_options<ResizeOptions>(arguments)};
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
