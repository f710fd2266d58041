#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "headrace/layers.h"
#include "headrace/schema.h"

namespace headrace::detail {

class Planner;

/// One of the layers that a layer reads, as the plan has it.
struct PlannedInput {
  std::size_t node = 0;
  /// If so, the reader may make itself part of that node.
  bool is_only_reader = false;
};

/// A layer on its way into a plan.
struct PlannedLayer {
  /// Its own, or the default.
  const std::string& name;
  std::span<const PlannedInput> inputs;
};

/// What one layer does, whatever it reads.
struct LayerSpec {
  /// What its default name is: its number among those with one, "embedding2" and so on, or none.
  enum class Naming { number, embedding, none };

  /// As text has them, but for the name and the layers that it reads.
  std::string call{};
  std::vector<std::string> arguments{};
  /// What its parameters' names start with; empty for the default.
  std::string name{};
  Naming naming = Naming::number;
  /// Adds the layer to a plan, and returns the node that gives its output.
  std::function<std::size_t(Planner&, const PlannedLayer&)> plan{};
};

/// What a `Layer` holds.
struct LinkedLayer {
  LayerSpec spec{};
  std::vector<Layer> inputs{};
  /// The layers on the longest way to it.
  std::size_t depth = 0;
};

Layer linked(LayerSpec spec, std::vector<Layer> inputs);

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

/// What a `Model` holds.
struct ModelDescription {
  std::string text{};
  /// Ready-made models choose their layers by the sources that the data has.
  std::function<Layer(const Schema&)> output{};
};

}  // namespace headrace::detail
