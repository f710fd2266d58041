#include <algorithm>
#include <limits>

#include "headrace/transformers.h"
#include "src/base/core/portable_math.h"
#include "src/image/padding.h"
#include "src/image/shape.h"
#include "transformers/colour/occasional.h"

namespace headrace {
namespace detail {
namespace {

constexpr int largest_kernel = 1023;

/// From the centre outwards, without those too small to show in a `Real`.
template <typename Real>
std::vector<Real> gaussian_weights(int kernel_size, double sigma) {
  std::vector<double> weights{1};
  double sum = 1;
  for (int distance = 1; distance <= kernel_size / 2; ++distance) {
    const double weight = portable::exp(-0.5 * (distance / sigma) * (distance / sigma));
    if (weight < std::numeric_limits<Real>::epsilon() / 16) break;
    weights.push_back(weight);
    sum += 2 * weight;
  }
  for (double& weight : weights) weight /= sum;
  return {weights.begin(), weights.end()};
}

/// Sums the lines that `line_at` gives for the distances either way, by their weights.
template <typename Real, typename LineAt>
void blur_lines(const std::vector<Real>& weights, const LineAt& line_at, int length, Real* sums) {
  const auto* centre = line_at(0);
  const Real own_weight = weights[0];
  for (int i = 0; i < length; ++i) sums[i] = own_weight * centre[i];
  for (int distance = 1; distance < std::ssize(weights); ++distance) {
    const auto* before = line_at(-distance);
    const auto* after = line_at(distance);
    const Real weight = weights[distance];
    for (int i = 0; i < length; ++i) sums[i] += weight * (before[i] + after[i]);
  }
}

/// Down the columns and then along the rows, a row at a time, rounding only at the end.
template <typename T, typename Real>
Tensor blur(const Tensor& image, int kernel_size, double sigma) {
  const std::vector<Real> weights = gaussian_weights<Real>(kernel_size, sigma);
  const int radius = std::ssize(weights) - 1;
  const Size size = image_size(image.shape());
  const PaddedAxis rows{{0, size.height}, PadMode::reflect};
  const PaddedAxis columns{{0, size.width}, PadMode::reflect};
  std::vector<Real> padded(size.width + std::size_t{2} * radius);
  std::vector<Real> sums(size.width);
  Real* line = padded.data() + radius;

  Tensor result = uninitialised_tensor(image.dtype(), image.shape());
  T* next = result.values<T>().data();
  for (std::int64_t channel = 0; channel < channels_of(image.shape()); ++channel) {
    const T* plane = image.values<T>().data() + channel * size.area();
    for (int row = 0; row < size.height; ++row) {
      const auto row_at = [&](int distance) {
        return plane + std::int64_t{size.width} * rows.input_of(row + distance);
      };
      blur_lines(weights, row_at, size.width, line);
      for (int distance = 1; distance <= radius; ++distance) {
        line[-distance] = line[columns.input_of(-distance)];
        line[size.width - 1 + distance] = line[columns.input_of(size.width - 1 + distance)];
      }
      blur_lines(
          weights, [&](int distance) { return line + distance; }, size.width, sums.data());
      constexpr Real rounding = std::is_integral_v<T> ? 0.5 : 0;
      for (const Real sum : sums) *next++ = static_cast<T>(sum + rounding);
    }
  }
  return result;
}

class GaussianBlurStep final : public OccasionalStep {
 public:
  static OptionTable table(int& kernel_size, GaussianBlurOptions& options) {
    return {Option("kernel_size", kernel_size, "The kernel's side, which is odd.").required(),
            Option("sigma", options.sigma, "The standard deviation, in pixels."),
            probability_option(options.probability), sources_option(options.which_sources)};
  }

  GaussianBlurStep(int kernel_size, const GaussianBlurOptions& options)
      : OccasionalStep("gaussian_blur", options),
        kernel_size_(kernel_size),
        sigma_(checked_positive(name(), "sigma", options.sigma)) {
    if (kernel_size > 0 && kernel_size <= largest_kernel && kernel_size % 2 == 1) return;
    fail<UsageError>("gaussian_blur: kernel_size must be odd, from 1 to {}, got {}", largest_kernel,
                     kernel_size);
  }

 private:
  Shape output_shape(const SourceSpec& image) const override {
    require_bytes_or_floats(image);
    return image.shape;
  }

  Tensor change(Tensor image, Random& draws) const override {
    const double sigma = draw_within(draws, sigma_);
    if (image.dtype() == DType::uint8) return blur<std::uint8_t, float>(image, kernel_size_, sigma);
    if (image.dtype() == DType::float32) return blur<float, float>(image, kernel_size_, sigma);
    return blur<double, double>(image, kernel_size_, sigma);
  }

  bool is_fixed() const override { return sigma_.low == sigma_.high; }

  int kernel_size_;
  Bounds sigma_;
};

}  // namespace

Declaration declare_gaussian_blur() {
  return declare<GaussianBlurStep>(
      "GaussianBlur", "Blurs an image with a square kernel, reflecting it at the edges.");
}

}  // namespace detail

GaussianBlur::GaussianBlur(int kernel_size, const GaussianBlurOptions& options)
    : Transformer(detail::make_operation<detail::GaussianBlurStep>(kernel_size, options)) {}

}  // namespace headrace
