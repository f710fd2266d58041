#include "transformers/policies/policy.h"

#include <algorithm>

#include "src/stream/kinds.h"
#include "transformers/color/occasional.h"
#include "transformers/geometry/warping.h"

namespace headrace::detail {
namespace {

/// One of a policy's steps. They have its name, so that their occurrences count on from its own.
struct PolicyPart {
  Policy::Draw draw;
  int number;

  /// Each step draws all of the policy's changes, and takes its own.
  ImageChange change(const Operation& step, Size image, const StepCall& call) const {
    Random draws = draws_for(step, call.example, call.occurrence - 1 - number);
    return draw(image, draws)[number / 2];
  }
};

class PolicyWarp final : public Warping {
 public:
  PolicyWarp(const std::string& name, PolicyPart part, const Random2DRotationOptions& options)
      : Warping(name, options), part_(std::move(part)) {}

  bool is_part() const override { return true; }

 private:
  Projection draw(Size image, const StepCall& call) const override {
    return part_.change(*this, image, call).projection(image);
  }

  PolicyPart part_;
};

class PolicyRecoloring final : public ImageStep {
 public:
  PolicyRecoloring(std::string name, PolicyPart part, const PolicyOptions& options)
      : ImageStep(std::move(name), options.which_sources),
        part_(std::move(part)),
        masks_(options.masks) {}

  /// Annotations may be among the named sources, for the policy's warps to move.
  std::vector<std::size_t> select(const Schema& schema) const override {
    std::vector<std::size_t> images = ImageStep::select(schema);
    std::erase_if(images, [&](std::size_t index) {
      const SourceSpec& source = schema.sources[index];
      return is_pixel_map(source) || has_coordinates(source) ||
             std::ranges::count(masks_, source.name) > 0;
    });
    return images;
  }

  Tensor apply(Tensor image, const StepCall& call) const override {
    const Canvas canvas = Canvas::of(image);
    require_grey_or_rgb(name(), canvas.channels);
    part_.change(*this, canvas.size, call).recolor(canvas);
    return image;
  }

  bool skips(const StepCall& call) const override {
    return !part_.change(*this, {}, call).recolors();
  }
  bool is_part() const override { return true; }

 private:
  Shape output_shape(const SourceSpec& image) const override {
    return shape_of_color_bytes(name(), image);
  }

  PolicyPart part_;
  std::vector<std::string> masks_;
};

}  // namespace

Policy::Policy(const std::string& name, int changes, const Draw& draw, const PolicyOptions& options,
               const Defaults& defaults)
    : Choice(name, options.which_sources), steps_(1), masks_(options.masks) {
  const Random2DRotationOptions warping{.resample = options.resample.value_or(defaults.resample),
                                        .fill = options.fill.empty() ? defaults.fill : options.fill,
                                        .mask_fill = options.mask_fill,
                                        .which_sources = options.which_sources,
                                        .masks = options.masks};
  for (int number = 0; number < 2 * changes; number += 2) {
    steps_[0] |= Access::make<Transformer>(
        std::make_shared<const PolicyWarp>(name, PolicyPart{draw, number}, warping));
    steps_[0] |= Access::make<Transformer>(
        std::make_shared<const PolicyRecoloring>(name, PolicyPart{draw, number + 1}, options));
  }
}

OptionTable Policy::table(PolicyOptions& options) {
  return {Option("resample", options.resample,
                 "The filter for shears, shifts and turns. The default is nearest, or for timm's "
                 "policies bilinear."),
          Option("fill", options.fill,
                 "The value of bare pixels. The default is 0, or for timm's policies 128."),
          Option("mask_fill", options.mask_fill, "The value of bare pixels in masks."),
          sources_option(options.which_sources), masks_option(options.masks)};
}

std::shared_ptr<const Operation> Policy::stand_in() const {
  return idle_geometry(which_sources(), masks_);
}

}  // namespace headrace::detail
