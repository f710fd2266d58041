#pragma once

#include <array>

#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace::detail {

/// A geometric step that can leave pixels bare, and paints them.
class Filling : public GeometricStep {
 public:
  template <typename Options>
  Filling(std::string name, const Options& options, Resample filter = Resample::nearest)
      : GeometricStep(std::move(name), options, filter),
        fill_(checked_values(this->name(), "fill", options.fill)),
        mask_fill_(checked_values(this->name(), "mask_fill", {options.mask_fill})) {}

 protected:
  /// The rows that end its table.
  template <typename Options>
  static OptionTable fill_table(Options& options) {
    return {Option("fill", options.fill, "The value of bare pixels: one, or one for each channel."),
            Option("mask_fill", options.mask_fill,
                   "The value of bare pixels in masks, such as the class that the loss ignores."),
            sources_option(options.which_sources), masks_option(options.masks)};
  }

  std::span<const double> fill_for(const SourceSpec& source) const final {
    static constexpr std::array no_depth{0.0};
    if (source.kind == SourceKind::depth) return no_depth;
    return source.kind == SourceKind::mask ? mask_fill_ : fill_;
  }

 private:
  Shape output_shape(const SourceSpec& image) const final {
    check_fill(name(), fill_for(image), image);
    return GeometricStep::output_shape(image);
  }

  std::vector<double> fill_;
  std::vector<double> mask_fill_;
};

}  // namespace headrace::detail
