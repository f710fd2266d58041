#pragma once

#include <functional>

#include "headrace/color_transformers.h"
#include "transformers/color/occasional.h"

namespace headrace::detail {

/// A step that changes a uint8 image of one or three channels in place, by one amount.
class InPlaceStep : public OccasionalStep {
 public:
  using Change = std::function<void(const Canvas& image, double amount)>;

  template <typename Options>
  InPlaceStep(std::string name, const Options& options, Change how, Bounds amount = {})
      : OccasionalStep(std::move(name), options), change_(std::move(how)), amount_(amount) {}

  /// The rows that end a table, or are all of it.
  static OptionTable table(ColorOptions& options) {
    return {probability_option(options.probability).positional(),
            sources_option(options.which_sources)};
  }

 protected:
  static Bounds fixed(double amount) { return {amount, amount}; }

 private:
  Shape output_shape(const SourceSpec& image) const final {
    return shape_of_color_bytes(name(), image);
  }

  Tensor change(Tensor image, Random& draws) const final {
    change_(Canvas::of(image), draw_within(draws, amount_));
    return image;
  }

  bool is_fixed() const final { return amount_.low == amount_.high; }

  Change change_;
  Bounds amount_;
};

}  // namespace headrace::detail
