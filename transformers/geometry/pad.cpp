#include <algorithm>
#include <array>

#include "headrace/transformers.h"
#include "src/base/core/fail.h"
#include "src/base/text/arguments.h"
#include "transformers/geometry/filling.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::array<std::string_view, 4> pad_mode_names = {"constant", "edge", "reflect",
                                                            "symmetric"};

struct Margins {
  int top;
  int bottom;
  int left;
  int right;
};

class PadStep final : public Filling {
 public:
  PadStep(Margins margins, const PadOptions& options)
      : Filling("pad", options), margins_(margins), mode_(options.mode) {
    const auto [least, most] =
        std::minmax({margins.top, margins.bottom, margins.left, margins.right});
    if (least < 0 || most > most_pixels) {
      fail<UsageError>("pad: a margin must be from 0 to {}, got {}", most_pixels,
                       least < 0 ? least : most);
    }
    if (mode_ != PadMode::constant &&
        (options.fill != PadOptions().fill || options.mask_fill != 0)) {
      fail<UsageError>("pad: a fill goes only with mode=constant");
    }
  }

  void extend(Route& route, const StepCall& call) const override {
    const Window place = Window::whole(route.size()).shifted(margins_.top, margins_.left);
    route.pad(output_size(route.size()), place, mode_, fill_for(call.source.name));
  }

  bool is_deterministic() const override { return true; }
  bool keeps_values(std::string_view /*source*/) const override {
    return mode_ != PadMode::constant;
  }

 private:
  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    return grown_size(static_cast<double>(input.height) + margins_.top + margins_.bottom,
                      static_cast<double>(input.width) + margins_.left + margins_.right);
  }

  std::vector<std::string> own_arguments() const override {
    const auto [top, bottom, left, right] = margins_;
    ArgumentList list{top, bottom, left, right};
    if (top == bottom && left == right)
      list = top == left ? ArgumentList{top} : ArgumentList{top, left};
    return with_fills(
        list.add("mode", pad_mode_names.at(static_cast<int>(mode_)), pad_mode_names[0]));
  }

  Margins margins_;
  PadMode mode_;
};

Margins read_margins(Arguments& arguments) {
  const std::size_t count = arguments.count_leading_numbers();
  if (count == 2 || arguments.names("vertical") || arguments.names("horizontal")) {
    const int vertical = arguments.integer("vertical", 0);
    const int horizontal = arguments.integer("horizontal", 0);
    return {vertical, vertical, horizontal, horizontal};
  }
  const auto is_named = [&](std::string_view side) { return arguments.names(side); };
  if (count > 2 || std::ranges::any_of(std::array{"top", "bottom", "left", "right"}, is_named)) {
    // Sides may be left out only where they go by name.
    const std::optional<int> usual = count > 2 ? std::nullopt : std::optional(0);
    return {arguments.integer("top", usual), arguments.integer("bottom", usual),
            arguments.integer("left", usual), arguments.integer("right", usual)};
  }
  const int margin = arguments.integer("margin");
  return {margin, margin, margin, margin};
}

}  // namespace

Transformer build_pad(Arguments& arguments) {
  const auto [top, bottom, left, right] = read_margins(arguments);
  const PadOptions usual;
  return Pad(top, bottom, left, right,
             {arguments.choice<PadMode>("mode", pad_mode_names, usual.mode),
              arguments.numbers("fill", usual.fill), arguments.number("mask_fill", usual.mask_fill),
              arguments.words("which_sources"), arguments.words("masks")});
}

}  // namespace detail

Pad::Pad(int margin, const PadOptions& options) : Pad(margin, margin, options) {}

Pad::Pad(int vertical, int horizontal, const PadOptions& options)
    : Pad(vertical, vertical, horizontal, horizontal, options) {}

Pad::Pad(int top, int bottom, int left, int right, const PadOptions& options)
    : Transformer(
          std::make_shared<detail::PadStep>(detail::Margins{top, bottom, left, right}, options)) {}

}  // namespace headrace
