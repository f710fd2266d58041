#include <algorithm>

#include "headrace/transformers.h"
#include "src/base/core/fail.h"
#include "transformers/geometry/enlarging.h"

namespace headrace {
namespace detail {
namespace {

struct Margins {
  int top;
  int bottom;
  int left;
  int right;
};

class PadStep final : public Enlarging {
 public:
  static OptionTable one_margin(int& margin, PadOptions& options) {
    return after({Option("margin", margin).required()}, options);
  }

  static OptionTable two_margins(int& vertical, int& horizontal, PadOptions& options) {
    return after(
        {Option("vertical", vertical).required(), Option("horizontal", horizontal).required()},
        options);
  }

  static OptionTable four_margins(int& top, int& bottom, int& left, int& right,
                                  PadOptions& options) {
    return after({Option("top", top).required(), Option("bottom", bottom).required(),
                  Option("left", left).required(), Option("right", right).required()},
                 options);
  }

  /// It is printed in the shortest form that holds its margins.
  static OptionTable table(Margins& margins, PadOptions& options) {
    auto& [top, bottom, left, right] = margins;
    if (top != bottom || left != right) return four_margins(top, bottom, left, right, options);
    return top == left ? one_margin(top, options) : two_margins(top, left, options);
  }

  PadStep(Margins margins, const PadOptions& options)
      : Enlarging("pad", options), margins_(margins) {
    const auto [least, most] =
        std::minmax({margins.top, margins.bottom, margins.left, margins.right});
    if (least < 0 || most > most_pixels) {
      fail<UsageError>("pad: a margin must be from 0 to {}, got {}", most_pixels,
                       least < 0 ? least : most);
    }
  }

 private:
  Size corner_for(Size /*added*/) const override { return {margins_.top, margins_.left}; }

  Size output_size(Size input) const override {
    if (input == unknown_size) return input;
    return grown_size(static_cast<double>(input.height) + margins_.top + margins_.bottom,
                      static_cast<double>(input.width) + margins_.left + margins_.right);
  }

  Margins margins_;
};

template <typename... Variables>
CallForm pad_form(OptionTable (*table)(Variables&...)) {
  return form_of(table, [](const Variables&... variables) { return Pad(variables...); });
}

/// `table` with no option required, so that a side which is left out has no margin.
template <auto table, typename... Variables>
OptionTable any_sides(Variables&... variables) {
  OptionTable rows = table(variables...);
  for (Option& row : rows) row = row.positional();
  return rows;
}

/// Sides may be left out only where they go by name.
CallForm choose_pad_form(const Arguments& arguments) {
  const std::size_t count = arguments.count_leading_numbers();
  if (count == 2 || arguments.names("vertical") || arguments.names("horizontal")) {
    return pad_form(+any_sides<PadStep::two_margins, int, int, PadOptions>);
  }
  if (count > 2) return pad_form(PadStep::four_margins);
  for (const std::string_view side : {"top", "bottom", "left", "right"}) {
    if (!arguments.names(side)) continue;
    return pad_form(+any_sides<PadStep::four_margins, int, int, int, int, PadOptions>);
  }
  return pad_form(PadStep::one_margin);
}

}  // namespace

Declaration declare_pad() {
  constexpr Documentation documentation{
      .class_name = "Pad",
      .group = Group::flips_and_padding,
      .summary = "Adds margins around an image.",
      .details =
          "The margins are those of `numpy.pad`. A side that you leave out, when you give others "
          "by name, gets none.",
      .example = "pad(4, mode=reflect) | random_fixed_size_crop(32, 32)",
      .picture = "The input, and the modes constant, edge, reflect and symmetric"};
  return {documentation,
          {pad_form(PadStep::one_margin), pad_form(PadStep::two_margins),
           pad_form(PadStep::four_margins)},
          choose_pad_form};
}

}  // namespace detail

Pad::Pad(int margin, const PadOptions& options) : Pad(margin, margin, options) {}

Pad::Pad(int vertical, int horizontal, const PadOptions& options)
    : Pad(vertical, vertical, horizontal, horizontal, options) {}

Pad::Pad(int top, int bottom, int left, int right, const PadOptions& options)
    : Transformer(detail::make_operation<detail::PadStep>(detail::Margins{top, bottom, left, right},
                                                          options)) {}

}  // namespace headrace
