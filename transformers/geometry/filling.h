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
  std::span<const double> fill_for(std::string_view source) const {
    return is_mask(source) ? mask_fill_ : fill_;
  }

  std::vector<std::string> with_fills(ArgumentList list) const {
    return list.add("fill", fill_, {0}).add("mask_fill", mask_fill_, {0}).parts();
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
