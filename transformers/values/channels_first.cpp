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
  return declare<ChannelsFirstOperation>("ChannelsFirst",
                                         "Makes an image (channel, height, width).");
}

}  // namespace detail

ChannelsFirst::ChannelsFirst(const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::ChannelsFirstOperation>(options)) {}

}  // namespace headrace
