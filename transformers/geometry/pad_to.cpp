#include <algorithm>
#include <cmath>

#include "headrace/geometry_transformers.h"
#include "src/image/bad_image.h"
#include "transformers/geometry/enlarging.h"

namespace headrace {
namespace detail {
namespace {

class PadTo : public Enlarging {
 public:
  static OptionTable table(Size& size, PadToOptions& options) {
    return placed(
        {Option("height", size.height).required(), Option("width", size.width).required()},
        options);
  }

  PadTo(std::string name, Size size, const PadToOptions& options)
      : Enlarging(std::move(name), options), size_(checked(size)), placement_(options.placement) {}

 protected:
  static OptionTable placed(OptionTable rows, PadToOptions& options) {
    static constexpr std::array<std::string_view, 2> names = {"top_left", "center"};
    rows.emplace_back("placement", options.placement, choice_of<Placement>(names),
                      "Where the image lies.");
    return after(std::move(rows), options);
  }

  Size size() const { return size_; }

 private:
  Size corner_for(Size added) const final {
    return placement_ == Placement::center ? Size{added.height / 2, added.width / 2} : Size{};
  }

  Size size_;
  Placement placement_;
};

class PadToSizeStep final : public PadTo {
 public:
  PadToSizeStep(Size size, const PadToOptions& options) : PadTo("pad_to_size", size, options) {}

 private:
  Size output_size(Size input) const override {
    if (input.height <= size().height && input.width <= size().width) return size();
    fail<BadImage>(
        "it is {}x{}, larger than pad_to_size's {}x{}; put resize_longest_side before that, or use "
        "pad_if_smaller",
        input.height, input.width, size().height, size().width);
  }
};

class PadIfSmallerStep final : public PadTo {
 public:
  PadIfSmallerStep(Size size, const PadToOptions& options)
      : PadTo("pad_if_smaller", size, options) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    return {std::max(input.height, size().height), std::max(input.width, size().width)};
  }
};

class PadToMultipleStep final : public PadTo {
 public:
  static OptionTable table(int& length, PadToOptions& options) {
    return placed({Option("length", length).required()}, options);
  }

  PadToMultipleStep(int length, const PadToOptions& options)
      : PadTo("pad_to_multiple", {length, length}, options) {}

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    const double length = size().height;
    return grown_size(std::ceil(input.height / length) * length,
                      std::ceil(input.width / length) * length);
  }
};

}  // namespace

Declaration declare_pad_to_size() {
  return declare<PadToSizeStep>("PadToSize", "Pads an image to a size. A larger one is an error.");
}

Declaration declare_pad_if_smaller() {
  return declare<PadIfSmallerStep>("PadIfSmaller",
                                   "Pads each side of an image that is shorter than the size's.");
}

Declaration declare_pad_to_multiple() {
  return declare<PadToMultipleStep>("PadToMultiple",
                                    "Pads each side of an image to the next multiple of a length.");
}

}  // namespace detail

PadToSize::PadToSize(int height, int width, const PadToOptions& options)
    : Transformer(
          detail::make_operation<detail::PadToSizeStep>(detail::Size{height, width}, options)) {}

PadIfSmaller::PadIfSmaller(int height, int width, const PadToOptions& options)
    : Transformer(
          detail::make_operation<detail::PadIfSmallerStep>(detail::Size{height, width}, options)) {}

PadToMultiple::PadToMultiple(int length, const PadToOptions& options)
    : Transformer(detail::make_operation<detail::PadToMultipleStep>(length, options)) {}

}  // namespace headrace
