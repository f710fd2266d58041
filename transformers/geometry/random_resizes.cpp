#include <algorithm>

#include "headrace/geometry_transformers.h"
#include "transformers/geometry/resampling.h"

namespace headrace {
namespace detail {
namespace {

class RandomResizeStep final : public Resampling {
 public:
  static OptionTable table(int& minimum, int& maximum, RandomResizeOptions& options) {
    return joined(
        {Option("minimum", minimum).required(), Option("maximum", maximum).required(),
         Option("step", options.step, "The lengths that can be drawn are this far apart."),
         Option("longest_side", options.longest_side,
                "The image is made smaller where its longer side would pass this.")},
        filter_table(options));
  }

  RandomResizeStep(int minimum, int maximum, const RandomResizeOptions& options)
      : Resampling("random_resize", options),
        minimum_(checked({minimum, minimum}).height),
        options_(options) {
    checked({maximum, maximum});
    checked_number(name(), "longest_side", options.longest_side.value_or(1), {1, most_pixels});
    if (maximum < minimum || options.step < 1 || (maximum - minimum) % options.step != 0) {
      fail<UsageError>("random_resize: steps of {} do not lead from {} up to {}", options.step,
                       minimum, maximum);
    }
    steps_ = (maximum - minimum) / options.step;
  }

  void extend(Route& route, const StepCall& call) const override {
    resample(route, size_at(random(call).integer(0, steps_), route.size()), call);
  }

  bool is_deterministic() const override { return steps_ == 0; }

  std::shared_ptr<const Operation> for_evaluation() const override {
    const int middle = minimum_ + steps_ / 2 * options_.step;
    return make_operation<RandomResizeStep>(middle, middle, options_);
  }

 private:
  Size size_at(std::int64_t step, Size input) const {
    const auto [shorter, longer] = std::minmax(input.height, input.width);
    const std::int64_t length = minimum_ + step * options_.step;
    const bool is_capped =
        options_.longest_side && length * longer > std::int64_t{*options_.longest_side} * shorter;
    return is_capped ? scaled(input, *options_.longest_side, longer)
                     : scaled(input, length, shorter);
  }

  Size output_size(Size input) const override {
    return input != unknown_size && is_deterministic() ? size_at(0, input) : unknown_size;
  }

  int minimum_;
  int steps_ = 0;
  RandomResizeOptions options_;
};

class ScaleJitterStep final : public Resampling {
 public:
  static OptionTable table(Size& size, ScaleJitterOptions& options) {
    return joined(joined(size_table(size), {Option("scale", options.scale, "The multiple.")}),
                  filter_table(options));
  }

  ScaleJitterStep(Size size, const ScaleJitterOptions& options)
      : Resampling("scale_jitter", options),
        size_(checked(size)),
        scale_(checked_positive(name(), "scale", options.scale)) {}

  void extend(Route& route, const StepCall& call) const override {
    Random draws = random(call);
    resample(route, size_at(draw_within(draws, scale_), route.size()), call);
  }

  bool is_deterministic() const override { return scale_.low == scale_.high; }

  std::shared_ptr<const Operation> for_evaluation() const override {
    if (is_deterministic()) return shared_from_this();
    return make_operation<ScaleJitterStep>(
        size_, ScaleJitterOptions{{1, 1}, filter(), which_sources(), masks()});
  }

 private:
  Size size_at(double scale, Size input) const {
    const bool is_taller =
        std::int64_t{input.height} * size_.width > std::int64_t{input.width} * size_.height;
    if (is_taller) return scaled(input, scale * size_.height, input.height);
    return scaled(input, scale * size_.width, input.width);
  }

  Size output_size(Size input) const override {
    return input != unknown_size && is_deterministic() ? size_at(scale_.low, input) : unknown_size;
  }

  Size size_;
  Bounds scale_;
};

}  // namespace

Declaration declare_random_resize() {
  return declare<RandomResizeStep>(
      {.class_name = "RandomResize",
       .group = Group::resizing,
       .summary = "Resamples an image so that its shorter side has a random length.",
       .details = "It keeps the proportions, and draws the length in steps from `minimum` to "
                  "`maximum`. Validation data gets the middle length.",
       .example = "random_resize(480, 800, step=32, longest_side=1333)",
       .picture = "The input, and four draws from 32 to 96"});
}

Declaration declare_scale_jitter() {
  return declare<ScaleJitterStep>(
      {.class_name = "ScaleJitter",
       .group = Group::resizing,
       .summary = "Resamples an image to a random multiple of a size.",
       .details = "The size is the one at which the image just fits `height` by `width`, and the "
                  "multiple is drawn from `scale`. Validation data gets a multiple of 1.",
       .example = "scale_jitter(1024, 1024) | pad_if_smaller(1024, 1024) | "
                  "random_fixed_size_crop(1024, 1024)",
       .picture = "The input, and four draws from 0.3 to 1.3 times 96x96"});
}

}  // namespace detail

RandomResize::RandomResize(int minimum, int maximum, const RandomResizeOptions& options)
    : Transformer(detail::make_operation<detail::RandomResizeStep>(minimum, maximum, options)) {}

ScaleJitter::ScaleJitter(int height, int width, const ScaleJitterOptions& options)
    : Transformer(
          detail::make_operation<detail::ScaleJitterStep>(detail::Size{height, width}, options)) {}

}  // namespace headrace
