#include "headrace/geometry_transformers.h"
#include "transformers/geometry/augmenting.h"
#include "transformers/geometry/filling.h"

namespace headrace {
namespace detail {
namespace {

class RandomZoomOutStep final : public Augmenting<Filling> {
 public:
  static OptionTable table(RandomZoomOutOptions& options) {
    return joined({probability_option(options.probability).leading(),
                   Option("scale", options.scale, "The result's sides over the image's.")},
                  fill_table(options));
  }

  explicit RandomZoomOutStep(const RandomZoomOutOptions& options)
      : Augmenting("random_zoom_out", options),
        probability_(checked_probability(name(), options.probability)),
        scale_(checked_bounds(name(), "scale", options.scale, {1, 100})) {}

  void extend(Route& route, const StepCall& call) const override {
    Random draws = random(call);
    if (draws.uniform() >= probability_) return;
    const Size image = route.size();
    const double scale = draw_within(draws, scale_);
    const Size canvas = grown_size(scale * image.height, scale * image.width);
    const auto top = static_cast<int>((canvas.height - image.height) * draws.uniform());
    const auto left = static_cast<int>((canvas.width - image.width) * draws.uniform());
    route.pad(canvas, Window::whole(image).shifted(top, left), PadMode::constant,
              fill_for(call.source));
  }

  bool keeps_values(const SourceSpec& /*source*/) const override { return false; }

 private:
  Size output_size(Size /*input*/) const override { return unknown_size; }

  double probability_;
  Bounds scale_;
};

}  // namespace

Declaration declare_random_zoom_out() {
  return declare<RandomZoomOutStep>(
      {.class_name = "RandomZoomOut",
       .group = Group::flips_and_padding,
       .summary = "Puts an image at a random place on a larger canvas.",
       .details =
           "It makes objects smaller for a detector, as SSD does. The size of the result varies.",
       .example = "random_zoom_out(fill=[123, 117, 104]) | resize(300, 300)",
       .picture = "The input, and four canvases at a smaller scale"});
}

}  // namespace detail

RandomZoomOut::RandomZoomOut(const RandomZoomOutOptions& options)
    : Transformer(detail::make_operation<detail::RandomZoomOutStep>(options)) {}

}  // namespace headrace
