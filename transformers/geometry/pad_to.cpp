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
                      "Where the image lies within its padding.");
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
  return declare<PadToSizeStep>(
      {.class_name = "PadToSize",
       .group = Group::flips_and_padding,
       .summary = "Pads an image to a size.",
       .details = "A larger image is a bad example. Put `resize_longest_side` before it, or use "
                  "`pad_if_smaller`.",
       .example = "resize_longest_side(640) | pad_to_size(640, 640, placement=center, fill=114)",
       .picture = "The input, and a smaller copy in the middle of 96x96"});
}

Declaration declare_pad_if_smaller() {
  return declare<PadIfSmallerStep>(
      {.class_name = "PadIfSmaller",
       .group = Group::flips_and_padding,
       .summary = "Pads the sides of an image that are shorter than a size.",
       .details = "A side that is long enough stays as it is, so a crop of that size always fits "
                  "afterwards.",
       .example = "pad_if_smaller(480, 480, mask_fill=255) | random_fixed_size_crop(480, 480)",
       .picture = "The input, and a smaller copy padded to a height of 96"});
}

Declaration declare_pad_to_multiple() {
  return declare<PadToMultipleStep>(
      {.class_name = "PadToMultiple",
       .group = Group::flips_and_padding,
       .summary = "Pads each side of an image to the next multiple of a length.",
       .details = "Use it for a network that halves its input several times.",
       .example = "resize(512) | pad_to_multiple(32)",
       .picture = "The input, and a copy of 60x80 padded to multiples of 32"});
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
