#include <algorithm>
#include <cmath>
#include <numeric>

#include "headrace/branches.h"
#include "src/base/core/fail.h"
#include "src/stream/batch_operations.h"
#include "src/stream/example_operations.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

/// Draws a number with a chance in proportion to its weight.
class WeightedDraw {
 public:
  WeightedDraw(std::string_view operation, std::size_t count, std::vector<double> weights)
      : weights_(weights.empty() ? std::vector(count, 1.0) : std::move(weights)),
        total_(std::accumulate(weights_.begin(), weights_.end(), 0.0)) {
    if (count == 0) fail<UsageError>("{}: it needs pipelines to choose from", operation);
    if (weights_.size() != count) {
      fail<UsageError>("{}: there are {} pipelines, but {} weights", operation, count,
                       weights_.size());
    }
    if (!(std::ranges::min(weights_) >= 0 && total_ > 0 && std::isfinite(total_))) {
      fail<UsageError>("{}: weights must be finite, not negative, and not all 0", operation);
    }
  }

  std::size_t operator()(Random& draws) const {
    double left = draws.uniform() * total_;
    for (std::size_t number = 0; number < weights_.size(); ++number) {
      if (left < weights_[number]) return number;
      left -= weights_[number];
    }
    return likeliest();  // Only rounding leads here.
  }

  std::size_t likeliest() const { return std::ranges::max_element(weights_) - weights_.begin(); }
  double chance_of(std::size_t number) const { return weights_[number] / total_; }

 private:
  std::vector<double> weights_;
  double total_;
};

class ExampleChoice final : public Choice {
 public:
  ExampleChoice(std::string name, std::vector<Pipeline> branches, WeightedDraw draw)
      : Choice(std::move(name), {}), branches_(std::move(branches)), draw_(std::move(draw)) {}

  const std::vector<Pipeline>& branches() const override { return branches_; }
  std::size_t choose(Random& draws) const override { return draw_(draws); }

  /// The likeliest branch is kept for the sizes and types that it gives.
  std::shared_ptr<const Operation> for_evaluation() const override {
    const bool is_certain = draw_.chance_of(draw_.likeliest()) == 1;
    for (std::size_t number = 0; number < branches_.size(); ++number) {
      if (branches_[number].transformers().empty() && draw_.chance_of(number) > 0) return nullptr;
    }
    const Pipeline likeliest = branches_[draw_.likeliest()].for_evaluation();
    Pipeline kept;
    for (const Transformer& transformer : likeliest.transformers()) {
      if (is_certain || !Access::impl(transformer)->only_augments()) kept |= transformer;
    }
    if (kept.transformers().empty()) return nullptr;
    if (kept.transformers().size() == 1) return Access::impl(kept.transformers()[0]);
    return Access::impl(OneOf({kept}));
  }

  std::shared_ptr<const Operation> stand_in() const override {
    if (draw_.chance_of(0) == 0 && name() == "sometimes") return shared_from_this();
    return Access::impl(Sometimes(0, Access::make<Transformer>(shared_from_this())));
  }

  bool names_masks() const override {
    const auto names_some = [](const Transformer& transformer) {
      return Access::impl(transformer)->names_masks();
    };
    return std::ranges::any_of(branches_, [&](const Pipeline& branch) {
      return std::ranges::any_of(branch.transformers(), names_some);
    });
  }

 private:
  std::vector<Pipeline> branches_;
  WeightedDraw draw_;
};

/// The branch as a step that mixes a batch, or null if it is anything else.
std::shared_ptr<const BatchStep> as_mix(const Pipeline& branch) {
  if (branch.transformers().size() != 1) return nullptr;
  auto step = std::dynamic_pointer_cast<const BatchStep>(Access::impl(branch.transformers()[0]));
  return step != nullptr && step->mixes_examples() ? step : nullptr;
}

class MixChoice final : public BatchStep {
 public:
  MixChoice(std::string name, const std::vector<Pipeline>& branches, WeightedDraw draw)
      : BatchStep(std::move(name), {}), draw_(std::move(draw)) {
    for (const Pipeline& branch : branches) {
      mixes_.push_back(as_mix(branch));
      if (mixes_.back() != nullptr) any_mix_ = mixes_.back();
      if (mixes_.back() != nullptr || branch.transformers().empty()) continue;
      fail<UsageError>("{}: beside a mixup or cut_mix, each branch must be one of those or empty",
                       this->name());
    }
  }

  Schema output(Schema input) const override {
    Schema result = any_mix_->output(input);
    for (const auto& mix : mixes_) {
      if (mix == nullptr || mix->output(input) == result) continue;
      fail<UsageError>("{}: its branches give different targets; give them the same options",
                       name());
    }
    return result;
  }

  void apply(std::vector<Source>& sources, BatchCall& call) const override {
    const std::shared_ptr<const BatchStep>& mix = mixes_[draw_(call.random)];
    if (mix == nullptr) return apply_unmixed(sources, call);
    mix->apply(sources, call);
  }

  void apply_unmixed(std::vector<Source>& sources, BatchCall& call) const override {
    any_mix_->apply_unmixed(sources, call);
  }

  bool mixes_examples() const override { return true; }
  std::shared_ptr<const Operation> for_evaluation() const override { return nullptr; }

 private:
  /// Null for a branch that is empty.
  std::vector<std::shared_ptr<const BatchStep>> mixes_;
  std::shared_ptr<const BatchStep> any_mix_;
  WeightedDraw draw_;
};

std::shared_ptr<const Operation> make_choice(const std::string& name,
                                             const std::vector<Pipeline>& branches,
                                             const std::vector<double>& weights, std::string text) {
  const WeightedDraw draw(name, branches.size(), weights);
  std::shared_ptr<Operation> choice;
  if (std::ranges::any_of(branches,
                          [](const Pipeline& branch) { return as_mix(branch) != nullptr; })) {
    choice = std::make_shared<MixChoice>(name, branches, draw);
  } else {
    choice = std::make_shared<ExampleChoice>(name, branches, draw);
  }
  choice->set_text(std::move(text));
  return choice;
}

OptionTable one_of_table(std::vector<Pipeline>& pipelines, OneOfOptions& options) {
  return {Option("pipelines", pipelines).required(),
          Option("weights", options.weights,
                 "In proportion to the chance of each pipeline; by default equal.")};
}

OptionTable sometimes_table(double& probability, Pipeline& pipeline) {
  return {Option("probability", probability).required(), Option("pipeline", pipeline).required()};
}

}  // namespace

Declaration declare_one_of() {
  const auto make = [](const auto& pipelines, const auto& options) {
    return OneOf(pipelines, options);
  };
  constexpr Documentation documentation{
      .class_name = "OneOf",
      .group = Group::branches,
      .summary = "Draws one of several pipelines for each example.",
      .details =
          "The pipelines must give the same sources, types and numbers of axes. Where their sizes "
          "differ, the source becomes ragged. An example decodes only the window that its own "
          "branch needs. In text, `[]` is the empty pipeline.\n\n"
          "`one_of(mixup, cut_mix)` draws one of the two for each batch. No other transformer on "
          "batches can be inside it.\n\n"
          "Validation data gets nothing if a branch is empty. Otherwise it gets the likeliest "
          "branch in its form for validation, without flips, rotations and changes of look.",
      .example = "one_of(grayscale(3), solarize(128), gaussian_blur(13), weights=[2, 1, 1])"};
  return {documentation, {form_of(one_of_table, make)}};
}

Declaration declare_sometimes() {
  const auto make = [](double chance, const Pipeline& pipeline) {
    return Sometimes(chance, pipeline);
  };
  constexpr Documentation documentation{
      .class_name = "Sometimes",
      .group = Group::branches,
      .summary = "Runs a pipeline with some probability.",
      .details = "It is `one_of` that pipeline and nothing, and validation data gets nothing.",
      .example = "sometimes(0.3, random_affine(15) | gaussian_blur(5))"};
  return {documentation, {form_of(sometimes_table, make)}};
}

}  // namespace detail

OneOf::OneOf(const std::vector<Pipeline>& pipelines, const OneOfOptions& options)
    : Transformer(detail::make_choice(
          "one_of", pipelines, options.weights,
          detail::table_text("one_of", detail::one_of_table, pipelines, options))) {}

Sometimes::Sometimes(double probability, const Pipeline& pipeline)
    : Transformer(detail::make_choice(
          "sometimes", {pipeline, Pipeline()},
          {detail::checked_probability("sometimes", probability), 1 - probability},
          detail::table_text("sometimes", detail::sometimes_table, probability, pipeline))) {}

}  // namespace headrace
