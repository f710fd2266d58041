#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "headrace/policies.h"
#include "src/base/random/distributions.h"
#include "src/image/warp.h"
#include "src/stream/kinds.h"
#include "transformers/color/occasional.h"
#include "transformers/policies/changes.h"

namespace headrace {
namespace detail {
namespace {

/// For `OccasionalStep`, which asks how often a step changes an image.
struct Always {
  double probability = 1;
  std::vector<std::string> which_sources;
};

class AugMixStep final : public OccasionalStep {
 public:
  static OptionTable table(AugMixOptions& options) {
    return {Option("severity", options.severity, "The strength of the changes, from 1 to 10.")
                .positional(),
            Option("chains", options.chains),
            Option("depth", options.depth, "The changes in each chain."),
            Option("alpha", options.alpha,
                   "The parameter of the Beta and Dirichlet distributions that the shares are "
                   "drawn from."),
            Option("all_operations", options.all_operations,
                   "Whether brightness, saturation, contrast and sharpness are among the changes."),
            resample_option(options.resample),
            Option("fill", options.fill, "The value of bare pixels: one, or one for each channel."),
            sources_option(options.which_sources)};
  }

  explicit AugMixStep(const AugMixOptions& options)
      : OccasionalStep("aug_mix", Always{.which_sources = options.which_sources}),
        options_(options) {
    checked_number(name(), "severity", options.severity, {1, 10});
    checked_number(name(), "chains", options.chains, {1, most_policy_changes});
    const auto [least, most] =
        checked_bounds(name(), "depth", options.depth, {1, most_policy_changes});
    if (least != std::floor(least) || most != std::floor(most)) {
      fail<UsageError>("aug_mix: depth must be in whole numbers, got [{}, {}]", least, most);
    }
    checked_number(name(), "alpha", options.alpha, {1e-6, 1e6});
    checked_warp_filter(name(), options.resample);
    checked_values(name(), "fill", options.fill);
  }

  std::vector<std::size_t> select(const Schema& schema) const override {
    const std::vector<std::size_t> images = OccasionalStep::select(schema);
    for (const SourceSpec& source : schema.sources) {
      const SourceSpec* image = image_of(source, schema);
      if (image == nullptr || !(is_pixel_map(source) || has_coordinates(source))) continue;
      if (std::ranges::count(images, image - schema.sources.data()) == 0) continue;
      fail<UsageError>(
          "aug_mix: it blends copies that have moved differently, so '{}' cannot follow; drop that "
          "with filter_sources, or use rand_augment",
          source.name);
    }
    return images;
  }

 private:
  Shape output_shape(const SourceSpec& image) const override {
    Shape shape = shape_of_color_bytes(name(), image);
    check_fill(name(), options_.fill, image);
    return shape;
  }

  Tensor change(Tensor image, Random& draws) const override {
    const double kept = draw_dirichlet(2, options_.alpha, draws)[0];
    const std::span<std::uint8_t> levels = image.values<std::uint8_t>();
    std::vector<float> sums(levels.size());
    const auto add = [&](std::span<const std::uint8_t> added, float share) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += share * static_cast<float>(added[i]);
    };
    add(levels, kept);
    for (const double share : draw_dirichlet(options_.chains, options_.alpha, draws)) {
      const Tensor changed = through_chain(image, draws);
      add(changed.values<std::uint8_t>(), (1 - kept) * share);
    }
    // As in torchvision, fractions are dropped.
    std::ranges::transform(sums, levels.begin(),
                           [](float sum) { return std::min(static_cast<int>(sum), 255); });
    return image;
  }

  Tensor through_chain(const Tensor& image, Random& draws) const {
    using enum ImageChange::Kind;
    static constexpr std::array kinds = {shear_x,    shear_y,  shift_x,      shift_y,  rotate,
                                         posterize,  solarize, autocontrast, equalize, brightness,
                                         saturation, contrast, sharpness};
    constexpr Strengths strengths{
        .bins = 10, .shift_share = 1.0 / 3, .most_bits = 4, .fewest_bits = 0};
    Tensor result = uninitialised_tensor(DType::uint8, image.shape());
    std::ranges::copy(image.bytes(), result.bytes().begin());
    const Canvas canvas = Canvas::of(result);
    for (auto left = draws.integer(options_.depth.low, options_.depth.high); left > 0; --left) {
      const auto kind = draw_kind(
          std::span(kinds).first(kinds.size() - (options_.all_operations ? 0 : 4)), draws);
      const auto bin = static_cast<int>(draws.integer(0, options_.severity - 1));
      const ImageChange drawn = strengths.at(kind, bin, canvas.size, draws);
      drawn.recolor(canvas);
      warp(canvas, drawn.projection(canvas.size));
    }
    return result;
  }

  void warp(const Canvas& image, const Projection& projection) const {
    Route route;
    route.start(image.size);
    route.warp(projection, options_.resample, options_.fill);
    if (route.moves().empty()) return;
    const Window window = route.trace_back();
    Budget unlimited(std::numeric_limits<std::size_t>::max());
    Scratch scratch(unlimited, Use::scratch);
    const auto whole =
        ImageView::planar(image.elements<std::uint8_t>(), image.channels, image.size);
    warp_bytes(route.moves()[0], whole.cropped(window), image, scratch);
  }

  bool is_fixed() const override { return false; }

  AugMixOptions options_;
};

}  // namespace

Declaration declare_aug_mix() {
  return declare<AugMixStep>(
      {.class_name = "AugMix",
       .group = Group::policies,
       .summary = "Blends an image with the results of several chains of changes.",
       .details =
           "It is torchvision's `AugMix`. It takes uint8 images of 1 or 3 channels. The copies "
           "move differently, so it refuses an image that has masks, boxes or points.",
       .example = "random_resized_crop(224, 224) | aug_mix(3)",
       .picture = "The input, and five blends of severity 7"});
}

}  // namespace detail

AugMix::AugMix(const AugMixOptions& options)
    : Transformer(detail::make_operation<detail::AugMixStep>(options)) {}

}  // namespace headrace
