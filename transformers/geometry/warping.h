#pragma once

#include "transformers/geometry/augmenting.h"
#include "transformers/geometry/filling.h"

namespace headrace::detail {

/// A geometric step that projects an image onto one of the same size.
class Warping : public Augmenting<Filling> {
 public:
  template <typename Options>
  Warping(const std::string& name, const Options& options)
      : Augmenting(name, options, checked_warp_filter(name, options.resample)) {}

  void extend(Route& route, const StepCall& call) const final {
    route.warp(draw(route.size(), call), filter_for(call.source), fill_for(call.source));
  }

  bool cuts_off() const final { return true; }
  bool keeps_values(const SourceSpec& /*source*/) const final { return false; }

 protected:
  virtual Projection draw(Size image, const StepCall& call) const = 0;

 private:
  Size output_size(Size input) const final { return input; }
};

}  // namespace headrace::detail
