#pragma once

#include "src/stream/step.h"

namespace headrace::detail {

/// Makes an image (channel, height, width), unless it is. A stream does so by itself for an image
/// that is stored with its channels last, before the first step that looks at them.
class ChannelsFirstStep : public Step {
 public:
  explicit ChannelsFirstStep(std::vector<std::string> which_sources = {})
      : Step("channels_first", std::move(which_sources)) {}

  std::vector<std::size_t> select(const Schema& schema) const override;
  SourceSpec output(SourceSpec input) const override;
  Tensor apply(Tensor input, const StepCall& call) const override;
  Effect effect() const override { return Effect::keeps_values; }
};

}  // namespace headrace::detail
