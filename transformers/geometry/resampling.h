#pragma once

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace::detail {

/// A geometric step that ends by resampling.
class Resampling : public GeometricStep {
 public:
  template <typename Options>
  Resampling(std::string name, const Options& options)
      : GeometricStep(std::move(name), options, options.resample) {
    if constexpr (requires { options.reduced_decode; }) reduces_ = options.reduced_decode;
    if (reduces_ && filter() == Resample::nearest) {
      fail<UsageError>("{}: reduced_decode blends pixels, and cannot go with nearest",
                       this->name());
    }
  }

  bool reduces_decoding() const final { return reduces_; }

 protected:
  static OptionTable size_table(Size& size) {
    return {Option("height", size.height).required(), Option("width", size.width).required()};
  }

  /// The rows that end its table.
  template <typename Options>
  static OptionTable filter_table(Options& options) {
    OptionTable rows = {resample_option(options.resample), sources_option(options.which_sources),
                        masks_option(options.masks)};
    if constexpr (requires { options.reduced_decode; }) {
      rows.emplace_back("reduced_decode", options.reduced_decode,
                        "Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller "
                        "than the result. It is faster, and changes the pixels slightly. The "
                        "transformer must be the source's first, and cannot use nearest.");
    }
    return rows;
  }

  /// An image's size with `length` in place of its side `side`. The other is rounded down, as in
  /// torchvision, but not to nothing.
  Size scaled(Size image, double length, double side) const {
    return grown_size(std::max(1.0, length * image.height / side),
                      std::max(1.0, length * image.width / side));
  }

  void resample(Route& route, Size size, const StepCall& call) const {
    route.resample(size, filter_for(call.source), reduces_);
  }

 private:
  bool reduces_ = false;
};

}  // namespace headrace::detail
