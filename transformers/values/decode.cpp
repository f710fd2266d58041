#include <algorithm>

#include "headrace/declare.h"
#include "src/base/core/fail.h"
#include "src/stream/declarations.h"
#include "src/stream/example_operations.h"
#include "src/stream/kinds.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class DecodeOperation final : public InputChange {
 public:
  static OptionTable table(DecodeOptions& options) {
    return {
        Option("channels", options.channels, "1 for grey, 3 for RGB or 4 for RGBA."),
        Option("dtype", options.dtype, "For an image, uint8 or uint16."),
        Option("background", options.background,
               "What shows through transparent pixels: a grey, or red, green and blue."),
        sources_option(options.which_sources, "The sources to decode; left empty, the images.")};
  }

  explicit DecodeOperation(const DecodeOptions& options)
      : InputChange("decode", options.which_sources), options_(options) {
    if (!options.background) return;
    const std::vector<double>& levels = *options.background;
    const auto is_byte = [](double level) { return can_hold(DType::uint8, level); };
    if ((levels.size() != 1 && levels.size() != 3) || !std::ranges::all_of(levels, is_byte)) {
      fail<UsageError>("decode: background must be 1 or 3 whole numbers from 0 to 255");
    }
    if (options.channels == 4)
      fail<UsageError>("decode: give 4 channels or a background, not both");
    background_.emplace();
    for (std::size_t channel = 0; channel < 3; ++channel) {
      (*background_)[channel] = static_cast<std::uint8_t>(levels[channel % levels.size()]);
    }
  }

  void declare(const Reader& /*reader*/, Schema& schema,
               std::vector<std::optional<PixelForm>>& forms) const override {
    for (const std::size_t source : named_or_images(schema)) {
      SourceSpec& spec = schema.sources[source];
      if (forms[source]) fail<UsageError>("decode: '{}' is decoded twice", spec.name);
      if (!may_be_decoded(spec)) {
        fail<UsageError>("decode: '{}' cannot hold image files", to_string(spec));
      }
      spec.dtype = options_.dtype.value_or(spec.dtype);
      if (options_.channels) {
        spec.shape = {*options_.channels, spec.shape[spec.shape.size() - 2], spec.shape.back()};
      }
      if (!may_be_decoded(spec) || options_.channels == varying) {
        fail<UsageError>(
            "decode: expected 1, 3 or 4 channels, and for an image uint8 or uint16, got '{}'",
            to_string(spec));
      }
      if (background_ && is_pixel_map(spec)) {
        fail<UsageError>("decode: '{}' holds numbers, and has no background", spec.name);
      }
      PixelForm& form = forms[source].emplace(usual_form(spec));
      form.background = background_;
      // To ask for RGB or for bytes is to accept what they lose.
      form.refuses_lost_alpha = options_.channels != 3;
      form.refuses_lost_bits = !options_.dtype;
    }
  }

 private:
  DecodeOptions options_;
  std::optional<std::array<std::uint8_t, 3>> background_;
};

}  // namespace

Declaration declare_decode() {
  return declare<DecodeOperation>(
      {.class_name = "Decode",
       .group = Group::sources,
       .summary = "Says what image files are decoded to, in place of 8-bit RGB.",
       .details =
           "Put it at the start of the pipeline. Grey and RGBA are those of Pillow's `convert`. "
           "uint8 keeps the high 8 of 16 bits, and uint16 has 8-bit levels times 257. Without a "
           "background or a fourth channel, alpha is dropped and the stored color stays.\n\n"
           "A file that the usual form would ruin, such as a drawing that exists only in alpha or "
           "a 12-bit scan, is a bad example. Asking for 3 channels or for uint8 accepts that loss.",
       .example = "decode(channels=1) | resize(28, 28)"});
}

}  // namespace detail

Decode::Decode(const DecodeOptions& options)
    : Transformer(detail::make_operation<detail::DecodeOperation>(options)) {}

}  // namespace headrace
