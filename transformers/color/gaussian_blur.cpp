#include "headrace/transformers.h"
#include "src/image/blur.h"
#include "transformers/color/occasional.h"

namespace headrace {
namespace detail {
namespace {

constexpr int largest_kernel = 1023;

class GaussianBlurStep final : public OccasionalStep {
 public:
  static OptionTable table(int& kernel_size, GaussianBlurOptions& options) {
    return {Option("kernel_size", kernel_size, "The kernel's side, which is odd.").required(),
            Option("sigma", options.sigma, "The standard deviation, in pixels."),
            probability_option(options.probability), sources_option(options.which_sources)};
  }

  GaussianBlurStep(int kernel_size, const GaussianBlurOptions& options)
      : OccasionalStep("gaussian_blur", options),
        kernel_size_(checked_odd(name(), "kernel_size", kernel_size, largest_kernel)),
        sigma_(checked_positive(name(), "sigma", options.sigma)) {}

 private:
  Shape output_shape(const SourceSpec& image) const override {
    require_bytes_or_floats(image);
    return image.shape;
  }

  Tensor change(Tensor image, Random& draws) const override {
    gaussian_blur(Canvas::of(image), kernel_size_ / 2, draw_within(draws, sigma_));
    return image;
  }

  bool is_fixed() const override { return sigma_.low == sigma_.high; }

  int kernel_size_;
  Bounds sigma_;
};

}  // namespace

Declaration declare_gaussian_blur() {
  return declare<GaussianBlurStep>(
      {.class_name = "GaussianBlur",
       .group = Group::blur_and_erasing,
       .summary = "Blurs an image with a Gaussian kernel.",
       .details = "It takes uint8 or floats, and reflects the image at its edges. The kernel is "
                  "square, with a side of up to 1023.",
       .example = "gaussian_blur(23, sigma=[0.1, 2], probability=0.5)",
       .picture = "The input, and a sigma of 0.5, 1, 2 and 4"});
}

}  // namespace detail

GaussianBlur::GaussianBlur(int kernel_size, const GaussianBlurOptions& options)
    : Transformer(detail::make_operation<detail::GaussianBlurStep>(kernel_size, options)) {}

}  // namespace headrace
