#include "training/model/graph/graph.h"

#include <algorithm>
#include <map>
#include <set>

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/base/text/calls.h"

namespace headrace {

Layer::Layer(std::shared_ptr<const detail::LinkedLayer> impl) : impl_(std::move(impl)) {}

namespace detail {
namespace {

/// Layers are listed and destroyed by recursion, which this keeps well within a stack.
constexpr std::size_t greatest_depth = 1000;

std::size_t list_layer(const Layer& layer, Graph& graph,
                       std::map<const LinkedLayer*, std::size_t>& places) {
  const LinkedLayer* linked = Access::impl(layer).get();
  if (const auto found = places.find(linked); found != places.end()) return found->second;
  std::vector<std::size_t> inputs;
  inputs.reserve(linked->inputs.size());
  for (const Layer& input : linked->inputs) inputs.push_back(list_layer(input, graph, places));
  graph.push_back({linked->spec, std::move(inputs)});
  return places[linked] = graph.size() - 1;
}

std::string label_of(std::size_t place) {
  return fmt::format("v{}", place);
}

std::string layer_text(const GraphLayer& layer) {
  std::vector<std::string> arguments = layer.spec.arguments;
  if (layer.inputs.size() > 1) {
    std::string list;
    for (const std::size_t input : layer.inputs)
      list += (list.empty() ? "" : ", ") + label_of(input);
    arguments.push_back("[" + list + "]");
  }
  if (!layer.spec.name.empty()) arguments.push_back("name=" + word_text(layer.spec.name));
  return call_text(layer.spec.call, arguments);
}

}  // namespace

Layer linked(LayerSpec spec, std::vector<Layer> inputs) {
  std::size_t depth = 0;
  for (const Layer& layer : inputs) depth = std::max(depth, Access::impl(layer)->depth + 1);
  if (depth > greatest_depth) {
    fail<UsageError>("model: it can be at most {} layers deep", greatest_depth);
  }
  return Access::make<Layer>(
      std::make_shared<const LinkedLayer>(LinkedLayer{std::move(spec), std::move(inputs), depth}));
}

Graph graph_of(const Layer& output) {
  Graph graph;
  std::map<const LinkedLayer*, std::size_t> places;
  list_layer(output, graph, places);
  return graph;
}

Graph with_names(Graph graph) {
  using Naming = LayerSpec::Naming;
  std::size_t numbered = 0;
  std::size_t embeddings = 0;
  for (GraphLayer& layer : graph) {
    if (layer.spec.naming == Naming::none) continue;
    std::string usual = "embedding";
    if (layer.spec.naming == Naming::number) {
      usual = std::to_string(numbered++);
    } else if (++embeddings > 1) {
      usual += std::to_string(embeddings);
    }
    if (layer.spec.name.empty()) layer.spec.name = usual;
  }
  return graph;
}

std::string graph_text(const Graph& graph) {
  const auto reads_labels = [&](std::size_t place) {
    const std::vector<std::size_t>& inputs = graph[place].inputs;
    return inputs.size() > 1 || (inputs.size() == 1 && inputs[0] + 1 != place);
  };
  std::set<std::size_t> labelled;
  for (std::size_t place = 0; place < graph.size(); ++place) {
    if (reads_labels(place))
      labelled.insert(graph[place].inputs.begin(), graph[place].inputs.end());
  }
  std::string text;
  for (std::size_t place = 0; place < graph.size(); ++place) {
    const GraphLayer& layer = graph[place];
    if (place > 0) text += " | ";
    if (layer.inputs.size() == 1 && reads_labels(place)) {
      text += fmt::format("take({}) | ", label_of(layer.inputs[0]));
    }
    text += layer_text(layer);
    if (labelled.contains(place)) text += fmt::format(" | keep({})", label_of(place));
  }
  return text;
}

}  // namespace detail
}  // namespace headrace
