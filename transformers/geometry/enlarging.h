#pragma once

#include <array>

#include "transformers/geometry/filling.h"

namespace headrace::detail {

/// A step that pads an image to the size that `output_size` gives.
class Enlarging : public Filling {
 public:
  template <typename Options>
  Enlarging(std::string name, const Options& options)
      : Filling(std::move(name), options), mode_(options.mode) {
    if (mode_ != PadMode::constant && (options.fill != Options().fill || options.mask_fill != 0)) {
      fail<UsageError>("{}: a fill goes only with mode=constant", this->name());
    }
  }

  void extend(Route& route, const StepCall& call) const final {
    const Size input = route.size();
    const Size output = output_size(input);
    if (output == input) return;
    const Size corner = corner_for({output.height - input.height, output.width - input.width});
    route.pad(output, Window::whole(input).shifted(corner.height, corner.width), mode_,
              fill_for(call.source));
  }

  bool is_deterministic() const final { return true; }
  bool counts_pixels() const final { return true; }
  bool keeps_values(const SourceSpec& /*source*/) const final { return mode_ != PadMode::constant; }

 protected:
  /// A table that starts with `rows`.
  template <typename Options>
  static OptionTable after(OptionTable rows, Options& options) {
    static constexpr std::array<std::string_view, 4> names = {"constant", "edge", "reflect",
                                                              "symmetric"};
    rows.emplace_back("mode", options.mode, choice_of<PadMode>(names),
                      "As in `numpy.pad`. Only `constant` takes a fill.");
    return joined(std::move(rows), fill_table(options));
  }

  /// How much of what is `added` goes above the image, and to its left.
  virtual Size corner_for(Size added) const = 0;

 private:
  PadMode mode_;
};

}  // namespace headrace::detail
