#include "transformers/values/survey.h"

#include <utility>

#include "headrace/loader.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/image/shape.h"
#include "src/stream/description.h"

namespace headrace::detail {
namespace {

constexpr std::size_t largest_sample = 100'000;
constexpr std::size_t enough_examples = 2'048;
constexpr std::size_t enough_observations = 100'000;

/// Stands in for a step that is not fitted yet, and replaces its sources by their summaries.
class SummaryStep final : public Step {
 public:
  SummaryStep(const Step& step, const Schema& input, Survey::Summarize summarize)
      : Step(step.name(), {}), selected_(step.select(input)), summarize_(std::move(summarize)) {}

  std::vector<std::size_t> select(const Schema& /*schema*/) const override { return selected_; }
  bool looks_at_channels() const override { return true; }

  SourceSpec output(SourceSpec input) const override {
    require_channels_first(input);
    if (channels_of(input.shape) < 1) {
      fail<UsageError>("{}: expected a fixed number of channels, got '{}'", name(),
                       to_string(input));
    }
    return {std::move(input.name), DType::float64, {varying}};
  }

  Tensor apply(Tensor input, const StepCall& call) const override {
    Random draws = random(call);
    std::vector<double> summary = summarize_(input, draws);
    Shape shape = {std::ssize(summary)};
    return {std::move(summary), std::move(shape)};
  }

 private:
  std::vector<std::size_t> selected_;
  Survey::Summarize summarize_;
};

}  // namespace

void FittedToSample::expect_fitted(std::string_view step) const {
  if (is_fitted()) return;
  fail<UsageError>(
      "{}: it is not fitted; use the result of fit(pipeline, training_data), and keep it outside "
      "views, one_of and sometimes",
      step);
}

DataStream sample_of(const Dataset& train) {
  const DataStream shuffled(train, ShuffledScheme{.batch_size = largest_sample});
  return {subset(train, shuffled.indices(0, 0)),
          SequentialScheme{.batch_size = 32},
          {.on_error = OnError::skip}};
}

Survey::Survey(const Step& step, const DataStream& sample, Summarize summarize)
    : name_(step.name()),
      summaries_(sample | Access::make<Transformer>(std::make_shared<const SummaryStep>(
                              step, sample.schema(), std::move(summarize)))) {
  for (const PlacedStep& placed : Access::impl(summaries_)->segments.back().steps) {
    if (placed.as<SummaryStep>() != nullptr) sources_.push_back(placed.input);
  }
  for (const std::size_t source : step.select(sample.schema())) {
    if (!Access::impl(sample)->segments.back().histories[source].padding) continue;
    fail<UsageError>("{0}: it would be fitted to the padding too; put {0} before that", name_);
  }
  if (sources_.empty()) fail<UsageError>("{}: the data has no source to fit it to", name_);
  const SourceSpec& first = sources_[0];
  for (const SourceSpec& source : sources_) {
    const bool has_same_axes = source.shape.size() == first.shape.size();
    if (has_same_axes && channels_of(source.shape) == channels_of(first.shape)) continue;
    fail<UsageError>(
        "{0}: '{1}' and '{2}' cannot be fitted as one; give each a {0} of its own, with "
        "which_sources",
        name_, to_string(first), to_string(source));
  }
}

void Survey::run(const Add& add) const {
  std::string first_fault;
  const auto note_fault = [&](const BadExample& bad) {
    if (first_fault.empty()) first_fault = bad.key + ": " + bad.error;
  };
  std::size_t examples = 0;
  std::size_t observations = 0;
  for (const Batch& batch : Loader(summaries_, {.on_bad_example = note_fault})) {
    for (const SourceSpec& source : sources_) {
      const RaggedTensor& summaries = batch.ragged(source.name);
      for (std::size_t row = 0; row < summaries.rows(); ++row) {
        const Tensor summary = summaries[row];
        observations += add(summary.values<double>());
      }
    }
    examples += batch.size();
    if (examples >= enough_examples && observations >= enough_observations) break;
  }
  if (observations > 0) return;
  if (examples == 0 && !first_fault.empty()) {
    fail<DataError>("{}: it has only bad examples to be fitted to, such as {}", name_, first_fault);
  }
  fail<DataError>("{}: it has no finite values to be fitted to", name_);
}

}  // namespace headrace::detail
