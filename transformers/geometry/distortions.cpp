#include "headrace/geometry_transformers.h"
#include "transformers/common/options.h"
#include "transformers/geometry/augmenting.h"

namespace headrace {
namespace detail {
namespace {

class Distorting : public Augmenting<GeometricStep> {
 public:
  Distorting(const std::string& name, const Distortion& distortion,
             const DistortionOptions& options)
      : Augmenting(name, options, checked_warp_filter(name, options.resample)),
        distortion_(distortion),
        probability_(checked_probability(name, options.probability)) {}

  void extend(Route& route, const StepCall& call) const final {
    Random draws = random(call);
    if (draws.uniform() >= probability_) return;
    Distortion drawn = distortion_;
    drawn.seed = draws();
    route.distort(drawn, filter_for(call.source));
  }

 protected:
  static OptionTable after(OptionTable rows, DistortionOptions& options) {
    return joined(std::move(rows),
                  {probability_option(options.probability), resample_option(options.resample),
                   sources_option(options.which_sources), masks_option(options.masks)});
  }

 private:
  Size output_size(Size input) const final { return input; }

  Distortion distortion_;
  double probability_;
};

class ElasticStep final : public Distorting {
 public:
  static OptionTable table(double& alpha, double& sigma, DistortionOptions& options) {
    return after(
        {Option("alpha", alpha, "The pixels for each unit of the blurred noise.").required(),
         Option("sigma", sigma, "The blur's standard deviation, in pixels.").required()},
        options);
  }

  ElasticStep(double alpha, double sigma, const DistortionOptions& options)
      : Distorting(own_name,
                   {.strength = checked_number(own_name, "alpha", alpha, {0, 10000}),
                    .sigma = checked_number(own_name, "sigma", sigma, {0.1, 128})},
                   options) {}

  bool cuts_off() const override { return true; }

 private:
  static constexpr const char* own_name = "elastic_distortion";
};

class GridStep final : public Distorting {
 public:
  static OptionTable table(int& cells, double& limit, DistortionOptions& options) {
    return after(
        {Option("cells", cells, "How many rows and columns there are.").required(),
         Option("limit", limit, "The share by which each row and column may stretch, up to 0.5.")
             .required()},
        options);
  }

  GridStep(int cells, double limit, const DistortionOptions& options)
      : Distorting(own_name,
                   {.strength = checked_number(own_name, "limit", limit, {0, 0.5}),
                    .cells = checked_number(own_name, "cells", cells, {2, 1024})},
                   options) {}

 private:
  static constexpr const char* own_name = "grid_distortion";
};

}  // namespace

Declaration declare_elastic_distortion() {
  return declare<ElasticStep>(
      {.class_name = "ElasticDistortion",
       .group = Group::warps,
       .summary = "Displaces each pixel by smooth random noise.",
       .details = "The displacement is `alpha` times uniform noise from -1 to 1 that is blurred by "
                  "`sigma`. It uses OpenCV's `remap`, reflects the image at its edges, and takes "
                  "sides of up to 32,766 pixels.\n\n"
                  "A strong distortion folds the image. A box then covers all of its object's "
                  "pixels, and a point goes to one of its places.",
       .example = "elastic_distortion(60, 6, probability=0.5)",
       .picture = "The input, and four rippled copies"});
}

Declaration declare_grid_distortion() {
  return declare<GridStep>(
      {.class_name = "GridDistortion",
       .group = Group::warps,
       .summary = "Cuts an image into rows and columns, and stretches each at random.",
       .details = "It keeps the size. It uses OpenCV's `remap`, reflects the image at its edges, "
                  "and takes sides of up to 32,766 pixels.",
       .example = "grid_distortion(5, 0.3, probability=0.5)",
       .picture = "The input, and four unevenly stretched copies"});
}

}  // namespace detail

ElasticDistortion::ElasticDistortion(double alpha, double sigma, const DistortionOptions& options)
    : Transformer(detail::make_operation<detail::ElasticStep>(alpha, sigma, options)) {}

GridDistortion::GridDistortion(int cells, double limit, const DistortionOptions& options)
    : Transformer(detail::make_operation<detail::GridStep>(cells, limit, options)) {}

}  // namespace headrace
