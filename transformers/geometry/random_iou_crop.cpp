#include <algorithm>
#include <optional>

#include "headrace/geometry_transformers.h"
#include "transformers/common/options.h"
#include "transformers/geometry/augmenting.h"

namespace headrace {
namespace detail {
namespace {

double intersection_over_union(const Box& one, const Box& other) {
  const Box shared{{std::max(one.low.x, other.low.x), std::max(one.low.y, other.low.y)},
                   {std::min(one.high.x, other.high.x), std::min(one.high.y, other.high.y)}};
  return shared.has_area() ? shared.area() / (one.area() + other.area() - shared.area()) : 0;
}

class RandomIouCropStep final : public Augmenting<GeometricStep> {
 public:
  static OptionTable table(RandomIouCropOptions& options) {
    return {Option("scale", options.scale, "Each of the window's sides over the image's."),
            Option("ratio", options.ratio, "The window's width over its height."),
            Option("overlaps", options.overlaps,
                   "One is drawn, and some box's intersection over union with the window must "
                   "reach it. With 1, the image stays whole."),
            sources_option(options.which_sources), masks_option(options.masks)};
  }

  explicit RandomIouCropStep(const RandomIouCropOptions& options)
      : Augmenting("random_iou_crop", options),
        scale_(checked_bounds(name(), "scale", options.scale, {0, 1})),
        ratio_(checked_positive(name(), "ratio", options.ratio)),
        overlaps_(checked_values(name(), "overlaps", options.overlaps)) {
    for (const double overlap : overlaps_) checked_number(name(), "overlaps", overlap, {0, 1});
  }

  void extend(Route& route, const StepCall& call) const override {
    // torchvision has as many tries, and may draw overlaps for ever.
    constexpr int tries = 40;
    constexpr int most_overlaps = 100;
    Random draws = random(call);
    for (int round = 0; round < most_overlaps && !call.boxes.empty(); ++round) {
      const double overlap = overlaps_[draws.integer(0, std::ssize(overlaps_) - 1)];
      if (overlap == 1) return;
      for (int attempt = 0; attempt < tries; ++attempt) {
        const std::optional<Window> window = draw_window(route.size(), draws);
        if (!window) continue;
        const auto suits = [&, area = box_of(*window)](const Box& box) {
          return box.has_area() && area.holds(box.centre()) &&
                 intersection_over_union(box, area) >= overlap;
        };
        if (std::ranges::any_of(call.boxes, suits)) return route.crop(*window, true);
      }
    }
  }

  bool needs_boxes() const override { return true; }
  bool cuts_off() const override { return true; }

 private:
  std::optional<Window> draw_window(Size image, Random& draws) const {
    const Size size{static_cast<int>(image.height * draw_within(draws, scale_)),
                    static_cast<int>(image.width * draw_within(draws, scale_))};
    if (size.area() == 0) return std::nullopt;
    const double ratio = static_cast<double>(size.width) / size.height;
    if (ratio < ratio_.low || ratio > ratio_.high) return std::nullopt;
    const auto top = static_cast<int>((image.height - size.height) * draws.uniform());
    const auto left = static_cast<int>((image.width - size.width) * draws.uniform());
    return Window::whole(size).shifted(top, left);
  }

  Size output_size(Size /*input*/) const override { return unknown_size; }

  Bounds scale_;
  Bounds ratio_;
  std::vector<double> overlaps_;
};

}  // namespace

Declaration declare_random_iou_crop() {
  return declare<RandomIouCropStep>(
      {.class_name = "RandomIouCrop",
       .group = Group::crops,
       .summary = "Cuts out a window that overlaps one of the boxes, as SSD does.",
       .details = "Boxes whose centres lie outside the window are removed, with their labels. The "
                  "size of the result varies.",
       .example = "random_zoom_out | random_iou_crop | resize(300, 300)",
       .picture = "The input, and five windows for a box around the wheel"});
}

}  // namespace detail

RandomIouCrop::RandomIouCrop(const RandomIouCropOptions& options)
    : Transformer(detail::make_operation<detail::RandomIouCropStep>(options)) {}

}  // namespace headrace
