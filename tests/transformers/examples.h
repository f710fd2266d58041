#pragma once

#include <vector>

#include "tests/support/streams.h"

namespace headrace::testing {

/// `features` are `count` copies of `example`, held as a ragged source.
inline Dataset copies_of(const Tensor& example, std::size_t count) {
  return ArrayDataset({{"features", RaggedTensor::from_rows(std::vector(count, example))}});
}

/// A data set of one example, with every source dense.
inline Dataset one_example(const std::vector<std::pair<std::string, Tensor>>& tensors) {
  std::vector<Source> sources;
  for (const auto& [name, tensor] : tensors) {
    Shape shape = {1};
    for (const std::int64_t length : tensor.shape()) shape.push_back(length);
    sources.push_back({name, tensor.reshape(shape)});
  }
  return ArrayDataset(sources);
}

/// What the pipeline makes of one tensor.
inline Tensor transformed(const Tensor& input, const Pipeline& pipeline) {
  return load_all(one_example({{"features", input}}), pipeline).at(0).sources.at(0);
}

/// Builds the stream without running it.
inline Schema schema_after(const Dataset& dataset, const Pipeline& pipeline) {
  return (DataStream(dataset, SequentialScheme{}) | pipeline).schema();
}

}  // namespace headrace::testing
