#include "training/model/graph/graph.h"

#include <map>

#include "src/base/core/access.h"

namespace headrace::detail {
namespace {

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

}  // namespace

Graph graph_of(const Layer& output) {
  Graph graph;
  std::map<const LinkedLayer*, std::size_t> places;
  list_layer(output, graph, places);
  return graph;
}

Graph with_names(Graph graph) {
  using Kind = LayerSpec::Kind;
  std::size_t numbered = 0;
  std::size_t embeddings = 0;
  for (GraphLayer& layer : graph) {
    const Kind kind = layer.spec.kind;
    if (kind == Kind::input || kind == Kind::concat || kind == Kind::add) continue;
    std::string usual = "embedding";
    if (kind != Kind::embedding) {
      usual = std::to_string(numbered++);
    } else if (++embeddings > 1) {
      usual += std::to_string(embeddings);
    }
    if (layer.spec.name.empty()) layer.spec.name = usual;
  }
  return graph;
}

}  // namespace headrace::detail
