#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class ChannelsLastStep final : public InterleaveStep {
 public:
  static OptionTable table(TransformerOptions& options) {
    return {sources_option(options.which_sources)};
  }

  explicit ChannelsLastStep(const TransformerOptions& options)
      : InterleaveStep("channels_last", options.which_sources) {}

  Tensor apply(Tensor input, const StepCall& /*call*/) const override {
    Tensor result = uninitialised_tensor(input.dtype(), interleaved(input.shape()));
    const std::int64_t pixels = result.shape()[0] * result.shape()[1];
    const std::int64_t channels = result.shape()[2];
    visit_dtype(input.dtype(), [&]<typename T>(T) {
      const T* planes = input.values<T>().data();
      T* next = result.values<T>().data();
      for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
        for (std::int64_t channel = 0; channel < channels; ++channel) {
          *next++ = planes[channel * pixels + pixel];
        }
      }
    });
    return result;
  }
};

}  // namespace

Declaration declare_channels_last() {
  return declare<ChannelsLastStep>(
      {.class_name = "ChannelsLast",
       .group = Group::values,
       .summary = "Makes an image (height, width, channel).",
       .details =
           "A transformer after it that needs the channels first is an error, so put it last.",
       .example = "center_resized_crop(224, 224) | channels_last"});
}

}  // namespace detail

ChannelsLast::ChannelsLast(const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::ChannelsLastStep>(options)) {}

}  // namespace headrace
