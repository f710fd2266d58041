#pragma once

#include "headrace/transformers.h"
#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/color_changes.h"
#include "src/image/shape.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace::detail {

/// The shape of a source that must be uint8, of one channel or RGB.
inline Shape shape_of_color_bytes(std::string_view step, const SourceSpec& image) {
  if (image.dtype != DType::uint8) {
    fail<UsageError>("{}: expected uint8, got '{}'; put it before what converts that", step,
                     to_string(image));
  }
  require_grey_or_rgb(step, channels_of(image.shape));
  return image.shape;
}

/// A step that changes a whole image, with some probability.
class OccasionalStep : public ImageStep {
 public:
  template <typename Options>
  OccasionalStep(std::string name, const Options& options)
      : ImageStep(std::move(name), options.which_sources),
        probability_(checked_probability(this->name(), options.probability)) {}

  Tensor apply(Tensor input, const StepCall& call) const final {
    if (input.size() == 0) fail<BadImage>("{}: the image is empty", name());
    // The channels may not have been known before.
    output_shape({call.source.name, input.dtype(), input.shape()});
    Random draws = random(call);
    if (draws.uniform() >= probability_) return input;
    return change(std::move(input), draws);
  }

  bool skips(const StepCall& call) const final {
    return probability_ < 1 && random(call).uniform() >= probability_;
  }

  bool only_augments() const override { return true; }
  bool is_deterministic() const final { return probability_ == 1 && is_fixed(); }

  std::shared_ptr<const Operation> for_evaluation() const final {
    return is_deterministic() ? shared_from_this() : nullptr;
  }

  std::shared_ptr<const Operation> stand_in() const final {
    return Access::impl(ChannelsFirst({which_sources()}));
  }

 protected:
  double probability() const { return probability_; }

  /// It may write to `image`.
  virtual Tensor change(Tensor image, Random& draws) const = 0;

  /// Whether `change` does the same whatever it draws.
  virtual bool is_fixed() const = 0;

  /// Throws `UsageError` unless the source is of uint8 or floats.
  void require_bytes_or_floats(const SourceSpec& image) const {
    if (image.dtype == DType::uint8 || is_float32_or_64(image.dtype)) return;
    fail<UsageError>(
        "{}: expected uint8 or floats of 32 or 64 bits, got '{}'; cast after it, not before",
        name(), to_string(image));
  }

 private:
  double probability_;
};

}  // namespace headrace::detail
