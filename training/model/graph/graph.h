#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/layers.h"
#include "headrace/schema.h"
#include "training/math/activations.h"

namespace headrace::detail {

/// What one layer does, whatever it reads.
struct LayerSpec {
  enum class Kind { input, embedding, dense, bias, concat, add, activation, dropout };

  Kind kind = Kind::input;
  /// What its parameters' names start with; empty for the default.
  std::string name{};
  /// What an input or an embedding reads.
  std::string source{};
  DenseOptions dense{};
  EmbeddingOptions embedding{};
  Activation activation = Activation::none;
  double dropout_rate = 0;
};

/// What a `Layer` holds.
struct LinkedLayer {
  LayerSpec spec{};
  std::vector<Layer> inputs{};
  /// The layers on the longest way to it.
  std::size_t depth = 0;
};

struct GraphLayer {
  LayerSpec spec{};
  /// The layers that it reads, by their places in the graph.
  std::vector<std::size_t> inputs{};
};

/// Each layer comes after those that it reads, and the last is the output.
using Graph = std::vector<GraphLayer>;

/// Lists each layer that leads to `output` once, depth first.
Graph graph_of(const Layer& output);

/// Gives the layers without a name their default ones.
Graph with_names(Graph graph);

/// Text for `parse_layers`.
std::string graph_text(const Graph& graph);

/// Reads layers joined by "|", and returns the last.
Layer parse_layers(std::string_view text);

/// What a `Model` holds.
struct ModelDescription {
  std::string text{};
  /// Ready-made models choose their layers by the sources that the data has.
  std::function<Layer(const Schema&)> output{};
};

}  // namespace headrace::detail
