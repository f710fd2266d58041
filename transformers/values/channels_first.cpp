#include "src/stream/channels_first.h"

#include "headrace/transformers.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class ChannelsFirstOperation final : public ChannelsFirstStep {
 public:
  static OptionTable table(TransformerOptions& options) {
    return {sources_option(options.which_sources)};
  }

  explicit ChannelsFirstOperation(const TransformerOptions& options)
      : ChannelsFirstStep(options.which_sources) {}
};

}  // namespace

Declaration declare_channels_first() {
  return declare<ChannelsFirstOperation>(
      {.class_name = "ChannelsFirst",
       .group = Group::values,
       .summary = "Makes an image (channel, height, width).",
       .details = "You seldom need it. An image that is stored as (height, width, channel), with "
                  "1, 3 or 4 channels and at least 5 rows, gets its channels first before the "
                  "first transformer that needs them so. Without such a transformer it stays as it "
                  "is stored, except that NumPy files of uint8 are reordered as they are read.",
       .example = "channels_first | flatten"});
}

}  // namespace detail

ChannelsFirst::ChannelsFirst(const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::ChannelsFirstOperation>(options)) {}

}  // namespace headrace
