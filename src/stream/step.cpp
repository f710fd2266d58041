#include "src/stream/step.h"

#include <limits>

namespace headrace::detail {

std::vector<std::size_t> Step::select(const Schema& schema) const {
  return named_or_features(schema);
}

Random draws_for(const Operation& operation, const PlacedExample& example,
                 std::uint64_t occurrence) {
  return {example.seed, operation.name(), {example.epoch, example.position, occurrence}};
}

SourceSpec ReshapeStep::output(SourceSpec input) const {
  input.shape = reshape(input.shape);
  input.is_channels_last = false;
  return input;
}

Tensor ReshapeStep::apply(Tensor input, const StepCall& /*call*/) const {
  return input.reshape(reshape(input.shape()));
}

SourceSpec RecordStep::output(SourceSpec input) const {
  return {std::move(input.name), DType::uint8, {varying}};
}

Tensor RecordStep::apply(Tensor input, const StepCall& call) const {
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  const Bytes bytes =
      convert(ArrayRecord{input.bytes().data(), input.shape()}, call.example, scratch);
  return {std::vector(bytes.begin(), bytes.end()), {std::ssize(bytes)}};
}

}  // namespace headrace::detail
