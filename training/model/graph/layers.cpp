#include "headrace/layers.h"

#include <algorithm>

#include "src/base/core/access.h"
#include "training/math/whole_numbers.h"
#include "training/model/graph/graph.h"

namespace headrace {

Layer::Layer(std::shared_ptr<const detail::LinkedLayer> impl) : impl_(std::move(impl)) {}

namespace layers {
namespace {

using detail::Activation;
using detail::fail;
using Kind = detail::LayerSpec::Kind;

/// Layers are listed and destroyed by recursion, which this keeps well within a stack.
constexpr std::size_t greatest_depth = 1000;

Layer linked(detail::LayerSpec spec, std::vector<Layer> inputs) {
  std::size_t depth = 0;
  for (const Layer& layer : inputs) depth = std::max(depth, detail::Access::impl(layer)->depth + 1);
  if (depth > greatest_depth) {
    fail<UsageError>("model: it can be at most {} layers deep", greatest_depth);
  }
  return detail::Access::make<Layer>(std::make_shared<const detail::LinkedLayer>(
      detail::LinkedLayer{std::move(spec), std::move(inputs), depth}));
}

Layer activation(Activation function, const Layer& layer) {
  return linked({.kind = Kind::activation, .activation = function}, {layer});
}

void check_source(std::string_view layer, const std::string& source) {
  if (source.empty()) fail<UsageError>("{}: it needs the name of a source", layer);
}

void check_width(std::string_view layer, int width) {
  if (width < 0) fail<UsageError>("{}: the width cannot be negative, got {}", layer, width);
}

}  // namespace

Layer input(const std::string& source) {
  check_source("input", source);
  return linked({.kind = Kind::input, .source = source}, {});
}

Layer embedding(const std::string& ids, const EmbeddingOptions& options) {
  check_source("embedding", ids);
  check_width("embedding", options.width);
  if (static_cast<std::uint64_t>(options.rows) > detail::largest_whole_number) {
    fail<UsageError>("embedding: rows must be from 0 to 2^53, not {}", options.rows);
  }
  if (!(options.initial_deviation >= 0 && options.initial_deviation <= 1e30)) {
    fail<UsageError>("embedding: initial_deviation must be from 0 to 1e30, not {}",
                     options.initial_deviation);
  }
  detail::LayerSpec spec{.kind = Kind::embedding, .name = options.name, .source = ids};
  spec.embedding = options;
  return linked(std::move(spec), {});
}

Layer dense(const Layer& layer, const DenseOptions& options) {
  check_width("dense", options.width);
  return linked({.kind = Kind::dense, .name = options.name, .dense = options}, {layer});
}

Layer bias(const Layer& layer, const std::string& name) {
  return linked({.kind = Kind::bias, .name = name}, {layer});
}

Layer concat(const std::vector<Layer>& parts) {
  if (parts.empty()) fail<UsageError>("concat: it needs at least one layer");
  return parts.size() == 1 ? parts[0] : linked({.kind = Kind::concat}, parts);
}

Layer add(const std::vector<Layer>& terms) {
  if (terms.empty()) fail<UsageError>("add: it needs at least one layer");
  return terms.size() == 1 ? terms[0] : linked({.kind = Kind::add}, terms);
}

Layer relu(const Layer& layer) {
  return activation(Activation::relu, layer);
}

Layer tanh(const Layer& layer) {
  return activation(Activation::tanh, layer);
}

Layer sigmoid(const Layer& layer) {
  return activation(Activation::sigmoid, layer);
}

Layer gelu(const Layer& layer) {
  return activation(Activation::gelu, layer);
}

Layer dropout(const Layer& layer, double rate) {
  if (!(rate >= 0 && rate < 1)) {
    fail<UsageError>("dropout: the rate must be at least 0 and less than 1, not {}", rate);
  }
  return linked({.kind = Kind::dropout, .dropout_rate = rate}, {layer});
}

}  // namespace layers
}  // namespace headrace
