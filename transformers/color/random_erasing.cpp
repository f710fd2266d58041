#include "headrace/transformers.h"
#include "src/base/random/distributions.h"
#include "src/image/paint.h"
#include "transformers/color/occasional.h"

namespace headrace {
namespace detail {
namespace {

template <typename T>
void paint_noise(const Canvas& canvas, const Window& window, Random& draws) {
  [[maybe_unused]] NormalDraws normal;
  for (int channel = 0; channel < canvas.channels; ++channel) {
    for (std::int64_t row = window.rows.begin; row < window.rows.end; ++row) {
      T* line = canvas.elements<T>() + channel * canvas.size.area() + row * canvas.size.width;
      for (T& value : std::span(line + window.columns.begin, line + window.columns.end)) {
        if constexpr (std::is_floating_point_v<T>) {
          value = static_cast<T>(normal(draws));
        } else {
          value = static_cast<T>(draws());
        }
      }
    }
  }
}

class RandomErasingStep final : public OccasionalStep {
 public:
  static OptionTable table(RandomErasingOptions& options) {
    return {probability_option(options.probability).leading(),
            Option("scale", options.scale, "The rectangle's share of the image's area."),
            Option("ratio", options.ratio,
                   "The rectangle's height over its width; the logarithm is drawn uniformly."),
            Option("fill", options.fill, "One value, or one for each channel."),
            Option("noise", options.noise, "Puts random values in place of `fill`."),
            sources_option(options.which_sources)};
  }

  explicit RandomErasingStep(const RandomErasingOptions& options)
      : OccasionalStep("random_erasing", options),
        draw_sides_(name(), options.scale, options.ratio),
        fill_(checked_values(name(), "fill", options.fill)),
        noise_(options.noise) {
    if (noise_ && fill_ != RandomErasingOptions().fill) {
      fail<UsageError>("random_erasing: give a fill or noise, not both");
    }
  }

 private:
  Shape output_shape(const SourceSpec& image) const override {
    if (noise_) require_bytes_or_floats(image);
    check_fill(name(), fill_, image);
    return image.shape;
  }

  Tensor change(Tensor image, Random& draws) const override {
    const Canvas canvas = Canvas::of(image);
    for (int attempt = 0; attempt < RectangleDraw::tries; ++attempt) {
      const auto [height, width] = draw_sides_(draws, canvas.size.area());
      if (!(height < canvas.size.height && width < canvas.size.width)) continue;
      const Size size{static_cast<int>(height), static_cast<int>(width)};
      const int top = draws.integer(0, canvas.size.height - size.height);
      const int left = draws.integer(0, canvas.size.width - size.width);
      erase(canvas, Window::whole(size).shifted(top, left), draws);
      break;
    }
    return image;
  }

  void erase(const Canvas& canvas, const Window& window, Random& draws) const {
    if (!noise_) return canvas.paint(window, fill_);
    if (canvas.dtype == DType::uint8) return paint_noise<std::uint8_t>(canvas, window, draws);
    if (canvas.dtype == DType::float32) return paint_noise<float>(canvas, window, draws);
    paint_noise<double>(canvas, window, draws);
  }

  bool is_fixed() const override { return false; }

  RectangleDraw draw_sides_;
  std::vector<double> fill_;
  bool noise_;
};

}  // namespace

Declaration declare_random_erasing() {
  return declare<RandomErasingStep>(
      {.class_name = "RandomErasing",
       .group = Group::blur_and_erasing,
       .summary = "Overwrites a rectangle of random size, shape and place.",
       .details = "It draws as torchvision does, and takes any type. Noise is standard normal for "
                  "floats, and uniform for uint8.",
       .example = "scale_and_shift(1/255, 0) | random_erasing(0.25, noise=true)",
       .picture = "The input, two filled rectangles and two of noise"});
}

}  // namespace detail

RandomErasing::RandomErasing(const RandomErasingOptions& options)
    : Transformer(detail::make_operation<detail::RandomErasingStep>(options)) {}

}  // namespace headrace
