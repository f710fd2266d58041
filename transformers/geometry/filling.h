#pragma once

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
    return {
        Option("fill", options.fill, "For the bare pixels: one value, or one for each channel."),
        Option("mask_fill", options.mask_fill,
               "For those of the `masks`, such as the class that the loss ignores."),
        sources_option(options.which_sources), masks_option(options.masks)};
  }

  std::span<const double> fill_for(std::string_view source) const {
    return is_mask(source) ? mask_fill_ : fill_;
  }

 private:
  Shape output_shape(const SourceSpec& image) const final {
    check_fill(name(), fill_for(image.name), image);
    return GeometricStep::output_shape(image);
  }

  std::vector<double> fill_;
  std::vector<double> mask_fill_;
};

}  // namespace headrace::detail
