#include "headrace/model.h"

#include <array>

#include "src/core/access.h"
#include "src/core/fail.h"
#include "src/text/arguments.h"
#include "training/graph.h"

namespace headrace {

using detail::Arguments;
using detail::fail;
using detail::Graph;
using detail::Layer;

namespace {

/// Adds a layer that reads the last one, and numbers it as `nn.Sequential` would.
void append(Graph& graph, Layer::Kind kind, std::optional<std::size_t> width = {}) {
  const std::size_t last = graph.layers.size() - 1;
  graph.layers.push_back({kind, {last}, width, std::to_string(last)});
}

std::shared_ptr<const Graph> dense_chain(std::string_view name,
                                         const std::vector<int>& hidden_widths) {
  Graph graph{.layers = {Layer{.kind = Layer::Kind::input}}};
  std::vector<std::string> arguments;
  for (const int width : hidden_widths) {
    if (width < 1) fail<UsageError>("{}: a width must be at least 1, not {}", name, width);
    append(graph, Layer::Kind::dense, width);
    append(graph, Layer::Kind::relu);
    arguments.push_back(std::to_string(width));
  }
  append(graph, Layer::Kind::dense);
  graph.text = detail::call_text(name, arguments);
  return std::make_shared<const Graph>(std::move(graph));
}

Model build_linear(Arguments& /*arguments*/) {
  return LinearModel();
}

Model build_mlp(Arguments& arguments) {
  std::vector<int> widths = {arguments.integer("width")};
  while (widths.size() < arguments.count_leading_numbers())
    widths.push_back(arguments.integer("width"));
  return Mlp(widths);
}

constexpr auto builders = std::to_array<detail::Builder<Model>>({
    {"linear", build_linear},
    {"mlp", build_mlp},
});

}  // namespace

Model::Model(std::shared_ptr<const Graph> impl) : impl_(std::move(impl)) {}

LinearModel::LinearModel() : Model(dense_chain("linear", {})) {}

Mlp::Mlp(const std::vector<int>& hidden_widths) : Model(dense_chain("mlp", hidden_widths)) {
  if (hidden_widths.empty()) fail<UsageError>("mlp: it needs a hidden width; linear has none");
}

Model parse_model(std::string_view text) {
  const detail::CallText source{"model", text};
  return detail::build_call<Model>(source, detail::parse_call(source), "model", builders);
}

std::string to_string(const Model& model) {
  return detail::Access::impl(model)->text;
}

}  // namespace headrace
