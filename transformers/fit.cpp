#include "src/base/core/access.h"
#include "transformers/table/table_step.h"
#include "transformers/values/survey.h"

namespace headrace {
namespace detail {
namespace {

const TableStep* table_step_of(const Transformer& transformer) {
  return dynamic_cast<const TableStep*>(Access::impl(transformer).get());
}

/// How many transformers from the front can learn in one pass. Of these, only `StandardizeTargets`
/// changes what another learns from, and only for another of its kind.
std::size_t count_in_one_pass(std::span<const Transformer> transformers) {
  std::size_t count = 0;
  std::size_t on_targets = 0;
  for (; count < transformers.size(); ++count) {
    const TableStep* step = table_step_of(transformers[count]);
    if (step == nullptr || (step->name() == "standardize_targets" && ++on_targets > 1)) break;
  }
  return count;
}

Pipeline fit_together(std::span<const Transformer> transformers, const Dataset& train,
                      const Pipeline& before) {
  const DataStream stream = stream_of_rows(train) | before;
  std::vector<std::unique_ptr<Learner>> learners;
  for (const Transformer& transformer : transformers) {
    const TableStep& step = *table_step_of(transformer);
    learners.push_back(step.is_fitted() ? nullptr
                                        : step.learner(stream.schema(), *Access::impl(train)));
  }
  for (const Batch& batch : Loader(stream)) {
    for (const std::unique_ptr<Learner>& learner : learners) {
      if (learner != nullptr) learner->add(*Access::impl(batch));
    }
  }
  Pipeline fitted;
  for (std::size_t i = 0; i < learners.size(); ++i) {
    fitted |= learners[i] != nullptr ? learners[i]->fitted() : transformers[i];
  }
  return fitted;
}

/// Fits a transformer that learns from a sample. Any other is returned as it is.
Pipeline fit_alone(const Transformer& transformer, const Dataset& train, const Pipeline& before) {
  const auto* step = dynamic_cast<const FittedToSample*>(Access::impl(transformer).get());
  if (step == nullptr || step->is_fitted()) return transformer;
  return step->fitted_to(sample_of(train) | before);
}

}  // namespace
}  // namespace detail

Pipeline fit(const Pipeline& pipeline, const Dataset& train) {
  Pipeline fitted;
  for (std::span<const Transformer> rest = pipeline.transformers(); !rest.empty();) {
    const detail::TableStep* step = detail::table_step_of(rest[0]);
    const bool learns = step != nullptr && !step->is_fitted();
    const std::size_t count = learns ? detail::count_in_one_pass(rest) : 1;
    fitted |= learns ? detail::fit_together(rest.first(count), train, fitted)
                     : detail::fit_alone(rest[0], train, fitted);
    rest = rest.subspan(count);
  }
  return fitted;
}

}  // namespace headrace
