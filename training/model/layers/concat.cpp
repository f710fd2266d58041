#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

class ConcatOperation final : public LayerOperation {
 public:
  void forward(const NodePass& pass) const override {
    for (std::size_t part = 0, row = 0; part < pass.node().inputs.size(); ++part) {
      const ConstMatrix values = pass.input(part);
      pass.backend().copy(Phase::forward, values, Write::replace,
                          pass.output().some_rows(row, values.rows));
      row += values.rows;
    }
  }

  void to_inputs(const NodePass& pass) const override {
    for (std::size_t part = 0, row = 0; part < pass.node().inputs.size(); ++part) {
      const std::size_t width = pass.input_node(part).width;
      if (const GradientPlace to = pass.input_gradient(part); to.is_wanted()) {
        pass.backend().copy(Phase::backward, pass.gradient().some_rows(row, width), to.write,
                            pass.in_shape_of_input(to, part));
      }
      row += width;
    }
  }
};

std::size_t plan_concat(Planner& planner, const PlannedLayer& layer) {
  PlanNode node{.operation = std::make_shared<ConcatOperation>()};
  for (const PlannedInput& part : layer.inputs) {
    planner.expect_vector(part.node, "concat");
    node.width += planner.node(part.node).width;
    node.inputs.push_back(part.node);
  }
  return planner.add(node);
}

}  // namespace

Layer read_concat(const LayerCall& call) {
  return layers::concat(call.kept(call.arguments.words("labels")));
}

}  // namespace detail

Layer layers::concat(const std::vector<Layer>& parts) {
  using namespace detail;
  if (parts.empty()) fail<UsageError>("concat: it needs at least one layer");
  if (parts.size() == 1) return parts[0];
  return linked({.call = "concat", .naming = LayerSpec::Naming::none, .plan = plan_concat}, parts);
}

}  // namespace headrace
