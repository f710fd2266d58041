#include "training/model/layers/axis_mlp.h"
#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

std::size_t plan_add(Planner& planner, const PlannedLayer& layer) {
  const std::span<const PlannedInput> terms = layer.inputs;
  const PlanNode& first = planner.node(terms[0].node);
  for (const PlannedInput& term : terms) {
    const PlanNode& other = planner.node(term.node);
    if (other.width == first.width && other.patches == first.patches) continue;
    fail<UsageError>("trainer: add needs equal shapes, but its terms have {} and {}",
                     node_shape_text(first), node_shape_text(other));
  }
  if (terms.size() == 2) {
    if (join_residual(planner, terms[0], terms[1].node)) return terms[0].node;
    if (join_residual(planner, terms[1], terms[0].node)) return terms[1].node;
  }
  const std::size_t place = planner.add_copy(terms[0].node);
  for (const PlannedInput& term : terms.subspan(1)) planner.node(place).inputs.push_back(term.node);
  return place;
}

}  // namespace

Layer read_add(const LayerCall& call) {
  return layers::add(call.kept(call.arguments.words("labels")));
}

}  // namespace detail

Layer layers::add(const std::vector<Layer>& terms) {
  using namespace detail;
  if (terms.empty()) fail<UsageError>("add: it needs at least one layer");
  if (terms.size() == 1) return terms[0];
  return linked({.call = "add", .naming = LayerSpec::Naming::none, .plan = plan_add}, terms);
}

}  // namespace headrace
