#include "training/model/planner.h"

#include <cmath>
#include <utility>

#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "training/model/operation.h"

namespace headrace::detail {

std::size_t Planner::add(PlanNode node) {
  // Concatenating a layer with itself again and again would overflow the widths.
  element_count(with_rows(node.width, {}));
  plan_.nodes.push_back(std::move(node));
  return plan_.nodes.size() - 1;
}

std::size_t Planner::add_source(const InputLayer& layer) {
  plan_.inputs.emplace_back(layer, schema_);
  return plan_.inputs.size() - 1;
}

std::size_t Planner::add_after(std::size_t input, std::shared_ptr<const LayerOperation> operation) {
  return add({.operation = std::move(operation),
              .width = node(input).width,
              .patches = node(input).patches,
              .inputs = {input}});
}

std::size_t Planner::add_copy(std::size_t input) {
  return add_after(input, std::make_shared<SumOperation>());
}

void Planner::add_parameter(std::size_t place, ParameterSpec parameter) {
  if (find_named(plan_.parameters, parameter.name) != nullptr) {
    fail<UsageError>("trainer: two parameters are called '{}'; give their layers other names",
                     parameter.name);
  }
  node(place).parameters.push_back(plan_.parameters.size());
  plan_.parameters.push_back(std::move(parameter));
}

void Planner::add_dense_parameters(std::size_t place, const std::string& name, const Shape& shape,
                                   bool has_bias) {
  const double bound = 1 / std::sqrt(element_count({shape.begin() + 1, shape.end()}));
  add_parameter(place, {.name = name + ".weight", .shape = shape, .spread = bound});
  if (has_bias)
    add_parameter(place, {.name = name + ".bias", .shape = {shape[0]}, .spread = bound});
}

void Planner::expect_vector(std::size_t place, std::string_view reader) {
  if (!node(place).is_grid()) return;
  fail<UsageError>(
      "trainer: {} needs a vector, but gets the grid {}; put mean_pool or flatten before it",
      reader, node_shape_text(node(place)));
}

std::string node_shape_text(const PlanNode& node) {
  if (!node.is_grid()) return std::to_string(node.width);
  return fmt::format("({}, {})", node.patches, node.grid().channels);
}

}  // namespace headrace::detail
