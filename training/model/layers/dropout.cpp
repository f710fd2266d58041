#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

/// Outside training it is a copy.
class DropoutOperation final : public SumOperation {
 public:
  explicit DropoutOperation(double rate) : rate_(rate) {}

  void forward(const NodePass& pass) const override {
    if (!pass.is_training()) return SumOperation::forward(pass);
    pass.backend().dropout(Phase::forward, pass.dropout_mask(rate_), pass.input(), Write::replace,
                           pass.output());
  }

  void to_inputs(const NodePass& pass) const override {
    if (!pass.is_training()) return SumOperation::to_inputs(pass);
    const GradientPlace to = pass.input_gradient();
    if (!to.is_wanted()) return;
    pass.backend().dropout(Phase::backward, pass.dropout_mask(rate_), pass.gradient(), to.write,
                           pass.in_shape_of_input(to));
  }

 private:
  double rate_;
};

}  // namespace

Layer read_dropout(const LayerCall& call) {
  return layers::dropout(*call.before, call.arguments.number("rate"));
}

}  // namespace detail

Layer layers::dropout(const Layer& layer, double rate) {
  using namespace detail;
  if (!(rate >= 0 && rate < 1)) {
    fail<UsageError>("dropout: the rate must be at least 0 and less than 1, not {}", rate);
  }
  const auto plan = [rate](Planner& planner, const PlannedLayer& own) {
    return planner.add_after(planner.computed(own.inputs[0].node),
                             std::make_shared<DropoutOperation>(rate));
  };
  return linked({.call = "dropout", .arguments = {number_text(rate)}, .plan = plan}, {layer});
}

}  // namespace headrace
