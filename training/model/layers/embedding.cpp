#include <array>

#include "src/base/core/elements.h"
#include "training/math/whole_numbers.h"
#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

/// In the order of `Pooling`'s values.
constexpr auto pooling_names = std::to_array<std::string_view>({"concat", "sum", "mean"});

class EmbeddingOperation final : public LayerOperation {
 public:
  explicit EmbeddingOperation(Pooling pooling) : pooling_(pooling) {}

  double cost(const PlanNode& node, const PlanNode* /*first_input*/) const override {
    // Of a bag, whose size the schema does not give.
    constexpr double usual_ids = 16;
    return 8 * move_cost * node.width * (pooling_ == Pooling::concat ? 1 : usual_ids);
  }

  void forward(const NodePass& pass) const override {
    pass.backend().embed(pass.parameter(0).matrix(), pass.source(), pooling_, pass.output());
  }

  void to_parameters(const NodePass& pass, const UpdateStep* only_pass_of) const override {
    Parameter& table = pass.parameter(0);
    if (table.is_frozen()) return;
    const RowGradient rows = table.next_rows(pass.source().ids.size());
    if (only_pass_of != nullptr && table.spec().is_sparse) {
      table.drop_gradient();
      pass.backend().embedding_update(pass.gradient(), pass.source(), pooling_, rows,
                                      table.rule(*only_pass_of), table.trainable());
    } else {
      pass.backend().embedding_gradient(pass.gradient(), pass.source(), pooling_, rows);
    }
  }

 private:
  Pooling pooling_;
};

std::size_t plan_embedding(const std::string& source, const EmbeddingOptions& options,
                           Planner& planner, const PlannedLayer& layer) {
  const std::size_t source_place = planner.add_source({source, true, options});
  const ModelInput& ids = planner.source(source_place);
  const Shape row = with_rows(planner.width_for(options.width), {});
  const std::size_t place =
      planner.add({.operation = std::make_shared<EmbeddingOperation>(options.pooling),
                   .width = element_count(with_rows(ids.length().value_or(1), row)),
                   .source = source_place});
  planner.add_parameter(place, {.name = layer.name + ".weight",
                                .shape = with_rows(ids.rows(), row),
                                .draw = ParameterSpec::Draw::normal,
                                .spread = options.initial_deviation,
                                .is_table = true,
                                .is_sparse = options.sparse});
  return place;
}

std::vector<std::string> embedding_arguments(const std::string& ids,
                                             const EmbeddingOptions& options) {
  std::vector<std::string> arguments = {word_text(ids)};
  if (options.width > 0) arguments.push_back(fmt::format("width={}", options.width));
  if (options.rows > 0) arguments.push_back(fmt::format("rows={}", options.rows));
  if (options.pooling != Pooling::concat) {
    arguments.push_back(
        fmt::format("pooling={}", pooling_names[static_cast<int>(options.pooling)]));
  }
  if (!options.weights.empty()) arguments.push_back("weights=" + word_text(options.weights));
  if (!options.sparse) arguments.emplace_back("sparse=false");
  if (options.initial_deviation != 1) {
    arguments.push_back("initial_deviation=" + number_text(options.initial_deviation));
  }
  return arguments;
}

}  // namespace

Layer read_embedding(const LayerCall& call) {
  Arguments& arguments = call.arguments;
  const std::string ids = call.word("ids");
  return layers::embedding(
      ids, {.width = arguments.integer("width", 0),
            .rows = static_cast<std::int64_t>(whole_number(arguments, "rows", 0)),
            .pooling = arguments.choice<Pooling>("pooling", pooling_names, Pooling::concat),
            .weights = call.word("weights"),
            .sparse = arguments.flag("sparse", true),
            .initial_deviation = arguments.number("initial_deviation", 1),
            .name = call.word("name")});
}

}  // namespace detail

Layer layers::embedding(const std::string& ids, const EmbeddingOptions& options) {
  using namespace detail;
  check_source("embedding", ids);
  check_width("embedding", options.width);
  if (static_cast<std::uint64_t>(options.rows) > largest_whole_number) {
    fail<UsageError>("embedding: rows must be from 0 to 2^53, not {}", options.rows);
  }
  if (!(options.initial_deviation >= 0 && options.initial_deviation <= 1e30)) {
    fail<UsageError>("embedding: initial_deviation must be from 0 to 1e30, not {}",
                     options.initial_deviation);
  }
  return linked({"embedding", embedding_arguments(ids, options), options.name,
                 LayerSpec::Naming::embedding, std::bind_front(plan_embedding, ids, options)},
                {});
}

}  // namespace headrace
