#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/text/arguments.h"
#include "src/stream/step.h"

namespace headrace {
namespace detail {
namespace {

class ChannelsLastStep final : public InterleaveStep {
 public:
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

Transformer build_channels_last(Arguments& arguments) {
  return ChannelsLast({arguments.words("which_sources")});
}

}  // namespace detail

ChannelsLast::ChannelsLast(const TransformerOptions& options)
    : Transformer(std::make_shared<detail::ChannelsLastStep>(options)) {}

}  // namespace headrace
