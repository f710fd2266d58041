#include <algorithm>
#include <concepts>

#include "headrace/transformers.h"
#include "src/image/color_changes.h"
#include "src/image/shape.h"
#include "transformers/color/occasional.h"

namespace headrace {
namespace detail {
namespace {

int usual_grey_channels(double probability) {
  return probability == 1 ? 1 : 3;
}

template <std::floating_point T>
void write_real_luma(std::span<const T> rgb, std::span<T> luma) {
  const std::size_t count = luma.size();
  for (std::size_t i = 0; i < count; ++i) {
    luma[i] = 0.299 * rgb[i] + 0.587 * rgb[count + i] + 0.114 * rgb[2 * count + i];
  }
}

class GrayscaleStep final : public OccasionalStep {
 public:
  static OptionTable table(GrayscaleOptions& options) {
    return {Option("channels", options.channels,
                   "The result has 1 channel, or 3 that are equal. The default is 1, or 3 with a "
                   "probability below 1.")
                .positional()
                .left_out_if(options.channels == usual_grey_channels(options.probability)),
            probability_option(options.probability), sources_option(options.which_sources)};
  }

  explicit GrayscaleStep(const GrayscaleOptions& options)
      : OccasionalStep("grayscale", options),
        channels_(options.channels.value_or(usual_grey_channels(options.probability))) {
    if (channels_ != 1 && channels_ != 3) {
      fail<UsageError>("grayscale: channels must be 1 or 3, got {}", channels_);
    }
  }

  bool only_augments() const override { return channels_ == 3; }

 private:
  Shape output_shape(const SourceSpec& image) const override {
    require_bytes_or_floats(image);
    const std::int64_t channels = channels_of(image.shape);
    require_grey_or_rgb(name(), channels);
    const bool keeps_shape =
        image.shape.size() == 3 && (channels == channels_ || channels == varying);
    if (probability() < 1 && !keeps_shape) {
      fail<BadImage>("grayscale leaves some images as they are, so it needs ({}, height, width)",
                     channels_);
    }
    return {channels_, image.shape[image.shape.size() - 2], image.shape.back()};
  }

  Tensor change(Tensor image, Random& /*draws*/) const override {
    const Size size = image_size(image.shape());
    Tensor result = uninitialised_tensor(image.dtype(), {channels_, size.height, size.width});
    Tensor luma = result[0];
    const Tensor& input = image;
    if (channels_of(image.shape()) == 1) {
      std::ranges::copy(input.bytes(), luma.bytes().begin());
    } else if (image.dtype() == DType::uint8) {
      write_luma(input.values<std::uint8_t>(), luma.values<std::uint8_t>());
    } else if (image.dtype() == DType::float32) {
      write_real_luma(input.values<float>(), luma.values<float>());
    } else {
      write_real_luma(input.values<double>(), luma.values<double>());
    }
    for (int channel = 1; channel < channels_; ++channel) {
      std::ranges::copy(luma.bytes(), result[channel].bytes().begin());
    }
    return result;
  }

  bool is_fixed() const override { return true; }

  int channels_;
};

}  // namespace

Declaration declare_grayscale() {
  return declare<GrayscaleStep>({.class_name = "Grayscale",
                                 .group = Group::color,
                                 .summary = "Replaces an RGB image by its luma.",
                                 .details = "It takes uint8 or floats, of 1 or 3 channels, and "
                                            "gives what Pillow's `convert(\"L\")` gives.",
                                 .example = "grayscale(probability=0.2)",
                                 .picture = "The input, and its luma"});
}

}  // namespace detail

Grayscale::Grayscale(const GrayscaleOptions& options)
    : Transformer(detail::make_operation<detail::GrayscaleStep>(options)) {}

}  // namespace headrace
