#pragma once

#include "src/base/core/fail.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace::detail {

/// A geometric step that ends by resampling.
class Resampling : public GeometricStep {
 public:
  template <typename Options>
  Resampling(std::string name, const Options& options)
      : GeometricStep(std::move(name), options, options.resample),
        usual_filter_(Options().resample) {
    if constexpr (requires { options.reduced_decode; }) reduces_ = options.reduced_decode;
    if (reduces_ && filter() == Resample::nearest) {
      fail<UsageError>("{}: reduced_decode blends pixels, and cannot go with nearest",
                       this->name());
    }
  }

  bool reduces_decoding() const final { return reduces_; }

  void check_after(const Step& earlier) const final {
    if (!reduces_) return;
    fail<UsageError>("{}: with reduced_decode it must come first, but {} comes before it", name(),
                     earlier.name());
  }

 protected:
  void resample(Route& route, Size size, const StepCall& call) const {
    route.resample(size, filter_for(call.source.name), reduces_);
  }

  std::vector<std::string> with_filter(ArgumentList list) const {
    return list.add("resample", filter(), usual_filter_)
        .add("reduced_decode", reduces_, false)
        .parts();
  }

 private:
  Resample usual_filter_;
  bool reduces_ = false;
};

inline ResizeOptions read_resize_options(Arguments& arguments) {
  return {read_resample(arguments, ResizeOptions().resample), arguments.words("which_sources"),
          arguments.words("masks"), arguments.flag("reduced_decode", false)};
}

}  // namespace headrace::detail
