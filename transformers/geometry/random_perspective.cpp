#include <algorithm>
#include <array>

#include "headrace/geometry_transformers.h"
#include "transformers/geometry/warping.h"

namespace headrace {
namespace detail {
namespace {

/// The image reaches a pixel past torchvision's corners. Boxes that cross the horizon there would
/// turn inside out.
bool is_before_horizon(Size image, const Projection& view) {
  const Projection::Term divisor = view.inverse().divisor;
  const double width = image.width;
  const double height = image.height;
  return std::ranges::all_of(std::array<Point, 3>{{{width, 0}, {width, height}, {0, height}}},
                             [&](Point corner) { return divisor.at(corner) * divisor.offset > 0; });
}

class RandomPerspectiveStep final : public Warping {
 public:
  static OptionTable table(RandomPerspectiveOptions& options) {
    return joined(
        {Option("distortion", options.distortion,
                "How far each corner may move inwards, as a share of the way to the middle.")
             .positional(),
         probability_option(options.probability).positional(), resample_option(options.resample)},
        fill_table(options));
  }

  explicit RandomPerspectiveStep(const RandomPerspectiveOptions& options)
      : Warping("random_perspective", options),
        distortion_(checked_number(name(), "distortion", options.distortion, {0, 1})),
        probability_(checked_probability(name(), options.probability)) {}

 private:
  Projection draw(Size image, const StepCall& call) const override {
    Random draws = random(call);
    if (draws.uniform() >= probability_) return {};
    const auto inwards = [&](int length) {
      const int half = length / 2;
      return static_cast<double>(draws.integer(0, static_cast<int>(distortion_ * half)));
    };
    const auto across = [&] { return inwards(image.width); };
    const auto down = [&] { return inwards(image.height); };
    // torchvision's corners are those of the last pixels' numbers.
    const double right = image.width - 1;
    const double bottom = image.height - 1;
    const Corners own{{{0, 0}, {right, 0}, {right, bottom}, {0, bottom}}};
    // No view of a rectangle has a corner that points inwards.
    for (int attempt = 0; attempt < RectangleDraw::tries; ++attempt) {
      const Corners moved{{{across(), down()},
                           {right - across(), down()},
                           {right - across(), bottom - down()},
                           {across(), bottom - down()}}};
      if (moved == own) break;
      if (!is_convex(moved)) continue;
      const Projection view = perspective(own, moved);
      if (is_before_horizon(image, view)) return view;
    }
    return {};
  }

  double distortion_;
  double probability_;
};

}  // namespace

Declaration declare_random_perspective() {
  return declare<RandomPerspectiveStep>(
      {.class_name = "RandomPerspective",
       .group = Group::warps,
       .summary = "Shows an image as if from another side.",
       .details = "It moves each corner inwards, as torchvision does, and keeps the size. Corners "
                  "that no view of a rectangle can have are drawn again.",
       .example = "random_perspective(0.3)",
       .picture = "The input, and four views from aside"});
}

}  // namespace detail

RandomPerspective::RandomPerspective(const RandomPerspectiveOptions& options)
    : Transformer(detail::make_operation<detail::RandomPerspectiveStep>(options)) {}

}  // namespace headrace
