#include "training/run/checkpoint/head.h"

#include "src/base/core/access.h"

namespace headrace::detail {
namespace {

/// The last matrix and all that follows it, such as its bias.
std::vector<std::string> last_layer_of(const std::vector<ParameterSpec>& parameters) {
  std::vector<std::string> names;
  for (std::size_t place = parameters.size(); place-- > 0;) {
    names.insert(names.begin(), parameters[place].name);
    if (parameters[place].shape.size() > 1) break;
  }
  return names;
}

}  // namespace

std::vector<std::string> head_of(const Model& model, const Schema& schema, const TrainingRun& run) {
  const std::vector<ParameterSpec>& parameters = run.plan().parameters;
  const Graph graph = graph_of(Access::impl(model)->output(schema));
  // What grows with the outputs is the head, wherever it is: `wide_deep` has one in each part.
  std::vector<ParameterSpec> wider;
  try {
    wider = plan_network(graph, schema, run.objective().outputs().value_or(1) + 1).parameters;
  } catch (const UsageError&) {
    // The model states its last width itself.
    return last_layer_of(parameters);
  }
  std::vector<std::string> names;
  for (std::size_t place = 0; place < parameters.size(); ++place) {
    if (wider.at(place).shape != parameters[place].shape) names.push_back(parameters[place].name);
  }
  return names;
}

}  // namespace headrace::detail
