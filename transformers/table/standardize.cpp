#include <algorithm>
#include <cmath>
#include <limits>

#include "headrace/table_transformers.h"
#include "src/base/core/access.h"
#include "src/base/core/extended_float.h"
#include "src/base/core/named.h"
#include "transformers/table/table_step.h"

namespace headrace {
namespace detail {
namespace {

/// Sums the differences from the first number, which keeps the digits of a column far from 0. The
/// square of any double fits an `ExtendedFloat`.
class Moments {
 public:
  void add(double number) {
    if (std::isnan(number)) return;
    if (count_++ == 0) first_ = number;
    const ExtendedFloat difference = number - first_;
    sum_ += difference;
    squares_ += difference * difference;
  }

  /// The deviation of a constant is taken as 1.
  TargetScale scale() const {
    if (count_ == 0) return {};
    const ExtendedFloat shift = sum_ / count_;
    using std::sqrt;
    const auto deviation = static_cast<double>(sqrt(squares_ / count_ - shift * shift));
    return {static_cast<double>(first_ + shift), deviation > 0 ? deviation : 1};
  }

 private:
  std::size_t count_ = 0;
  ExtendedFloat first_ = 0;
  ExtendedFloat sum_ = 0;
  ExtendedFloat squares_ = 0;
};

float standardized(double number, double mean, double deviation) {
  constexpr double largest = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp((number - mean) / deviation, -largest, largest));
}

void expect_scale(std::string_view operation, double mean, double deviation) {
  if (std::isfinite(mean) && std::isfinite(deviation) && deviation > 0) return;
  fail<UsageError>("{}: expected a finite mean and a deviation above 0, got {} and {}", operation,
                   mean, deviation);
}

Transformer standardize_by(const std::vector<std::string>& columns,
                           const std::vector<Moments>& all) {
  StandardizeOptions options;
  for (const Moments& moments : all) {
    options.means.push_back(moments.scale().mean);
    options.deviations.push_back(moments.scale().deviation);
  }
  return Standardize(columns, options);
}

class StandardizeLearner final : public Learner {
 public:
  StandardizeLearner(std::vector<std::string> columns, std::vector<ColumnPlace> places)
      : columns_(std::move(columns)), places_(std::move(places)), moments_(places_.size()) {}

  void add(const BatchContents& batch) override {
    for (std::size_t column = 0; column < places_.size(); ++column) {
      const BatchColumn cells(batch.sources, places_[column]);
      for (std::size_t row = 0; row < batch.size; ++row) moments_[column].add(cells.number(row));
    }
  }

  Transformer fitted() override { return standardize_by(columns_, moments_); }

 private:
  std::vector<std::string> columns_;
  std::vector<ColumnPlace> places_;
  std::vector<Moments> moments_;
};

/// The length of `features`, in data that has no columns but such a float32 vector; otherwise 0.
std::size_t plain_vector_length(const Schema& input) {
  if (!column_names(input, false).empty() || !column_names(input, true).empty()) return 0;
  const SourceSpec* features = find_named(input.sources, "features");
  if (features == nullptr || features->dtype != DType::float32) return 0;
  return features->shape.size() == 1 && features->has_fixed_shape() ? features->shape[0] : 0;
}

class VectorLearner final : public Learner {
 public:
  explicit VectorLearner(std::size_t length) : moments_(length) {}

  void add(const BatchContents& batch) override {
    const auto values =
        std::get<Tensor>(find_named(batch.sources, "features")->data).values<float>();
    for (std::size_t place = 0; place < values.size(); ++place) {
      if (std::isfinite(values[place])) moments_[place % moments_.size()].add(values[place]);
    }
  }

  Transformer fitted() override { return standardize_by({}, moments_); }

 private:
  std::vector<Moments> moments_;
};

std::vector<double> read_number_list(Arguments& arguments, std::string_view name) {
  const std::vector<std::vector<double>> lists = arguments.number_lists(name);
  if (lists.size() > 1) fail<UsageError>("standardize: '{}' must be a list of numbers", name);
  return lists.empty() ? std::vector<double>() : lists[0];
}

class StandardizeStep final : public TableStep {
 public:
  static OptionTable table(std::vector<std::string>& names, StandardizeOptions& options) {
    const OptionType<std::vector<double>> list{"list of numbers", read_number_list,
                                               number_list_text};
    return {Option("columns", names, "Left empty, all that hold numbers.").leading(),
            Option("means", options.means, list, "Learnt: one for each column."),
            Option("deviations", options.deviations, list, "Learnt: one for each column.")};
  }

  StandardizeStep(const std::vector<std::string>& names, StandardizeOptions options)
      : TableStep("standardize", names), options_(std::move(options)) {
    const auto& [means, deviations] = options_;
    if (means.size() != deviations.size()) {
      fail<UsageError>("standardize: expected as many deviations as means");
    }
    if (!names.empty()) expect_one_for_each_column(means.size(), "a mean");
    for (std::size_t i = 0; i < means.size(); ++i) expect_scale(name(), means[i], deviations[i]);
  }

  bool is_fitted() const override { return !options_.means.empty(); }

  std::unique_ptr<Learner> learner(const Schema& input, const Reader& /*data*/) const override {
    if (const std::size_t length = plain_vector_length(input); length > 0 && columns().empty()) {
      return std::make_unique<VectorLearner>(length);
    }
    const std::vector<std::string> names = columns_or_all(input, false);
    return std::make_unique<StandardizeLearner>(names, place_numbers(input, names));
  }

  Schema output(Schema input) const override {
    expect_fitted();
    if (columns().empty()) {
      if (plain_vector_length(input) == options_.means.size()) return input;
      fail<UsageError>(
          "standardize: name a column for each of its {0} means, or give it float32 features of "
          "{0} values",
          options_.means.size());
    }
    place_numbers(input, columns());
    widen(input, "features", DType::float32, columns());
    return input;
  }

  void apply(std::vector<Source>& sources, BatchCall& call) const override {
    if (columns().empty()) return change_vectors(sources);
    const std::vector<BatchColumn> cells = cells_of(sources, call);
    Tensor added = new_rows(DType::float32, cells.size(), call);
    float* next = added.values<float>().data();
    for (std::size_t row = 0; row < call.rows; ++row) {
      for (std::size_t column = 0; column < cells.size(); ++column) {
        const double number = cells[column].number(row);
        *next++ = std::isnan(number)
                      ? 0
                      : standardized(number, options_.means[column], options_.deviations[column]);
      }
    }
    if (call.input.contains("features")) added = widened(sources, "features", added, call);
    set_source(sources, "features", std::move(added));
  }

 private:
  /// A value that is not finite stays, since only a table has missing cells.
  void change_vectors(std::vector<Source>& sources) const {
    const auto features = std::ranges::find(sources, "features", &Source::name);
    const std::span<float> values = std::get<Tensor>(features->data).values<float>();
    const auto& [means, deviations] = options_;
    for (std::size_t place = 0; place < values.size(); ++place) {
      const std::size_t own = place % means.size();
      if (std::isfinite(values[place]))
        values[place] = standardized(values[place], means[own], deviations[own]);
    }
  }

  StandardizeOptions options_;
};

class TargetLearner final : public Learner {
 public:
  void add(const BatchContents& batch) override {
    const Source* targets = find_named(batch.sources, "targets");
    for (const float target : std::get<Tensor>(targets->data).values<float>()) moments_.add(target);
  }

  Transformer fitted() override { return StandardizeTargets(moments_.scale()); }

 private:
  Moments moments_;
};

class StandardizeTargetsStep final : public TableStep {
 public:
  static OptionTable table(std::optional<double>& mean, std::optional<double>& deviation) {
    return {Option("mean", mean, "Learnt.").positional(),
            Option("deviation", deviation, "Learnt.").positional()};
  }

  StandardizeTargetsStep(std::optional<double> mean, std::optional<double> deviation)
      : TableStep("standardize_targets", {}) {
    if (!mean && !deviation) return;
    constexpr double missing = std::numeric_limits<double>::quiet_NaN();
    scale_ = {mean.value_or(missing), deviation.value_or(missing)};
    expect_scale(name(), scale_->mean, scale_->deviation);
  }

  bool is_fitted() const override { return scale_.has_value(); }

  TargetScale scale() const {
    expect_fitted();
    return *scale_;
  }

  std::unique_ptr<Learner> learner(const Schema& input, const Reader& /*data*/) const override {
    expect_quantities(input);
    return std::make_unique<TargetLearner>();
  }

  Schema output(Schema input) const override {
    expect_fitted();
    if (input.contains("targets")) expect_quantities(input);
    return input;
  }

  void apply(std::vector<Source>& sources, BatchCall& /*call*/) const override {
    const auto targets = std::ranges::find(sources, "targets", &Source::name);
    if (targets == sources.end()) return;
    for (float& target : std::get<Tensor>(targets->data).values<float>()) {
      target = standardized(target, scale_->mean, scale_->deviation);
    }
  }

 private:
  void expect_quantities(const Schema& input) const {
    const SourceSpec& spec = source_named(input.sources, "targets", name());
    if (spec.dtype == DType::float32 && !spec.is_ragged() && input.classes.empty()) return;
    fail<UsageError>("{}: expected float32 quantities without classes, got '{}'", name(),
                     to_string(spec));
  }

  std::optional<TargetScale> scale_;
};

}  // namespace

Declaration declare_standardize() {
  return declare<StandardizeStep>(
      {.class_name = "Standardize",
       .group = Group::tables,
       .summary = "Adds columns of numbers to `features`, with mean 0 and deviation 1.",
       .details =
           "For each column it adds `(x - mean) / deviation` as float32, or 0 for a missing cell. "
           "`fit` learns the means and the deviations, and the deviation of a constant is 1.\n\n"
           "Data that is no table has no columns. There it changes each value of a float32 vector "
           "`features` by its own mean and deviation.",
       .example = "standardize([age, hours])"});
}

Declaration declare_standardize_targets() {
  return declare<StandardizeTargetsStep>(
      {.class_name = "StandardizeTargets",
       .group = Group::tables,
       .summary = "Standardizes float32 `targets`, for a regression.",
       .details = "`fit` learns the mean and the deviation. A model then predicts in deviations "
                  "from the mean, and `target_scale` gives the two numbers that take a prediction "
                  "back. Data without targets passes unchanged.",
       .example = "standardize | standardize_targets"});
}

}  // namespace detail

Standardize::Standardize(const std::vector<std::string>& columns, const StandardizeOptions& options)
    : Transformer(detail::make_operation<detail::StandardizeStep>(columns, options)) {}

StandardizeTargets::StandardizeTargets(const std::optional<TargetScale>& scale)
    : Transformer(detail::make_operation<detail::StandardizeTargetsStep>(
          scale ? std::optional(scale->mean) : std::nullopt,
          scale ? std::optional(scale->deviation) : std::nullopt)) {}

TargetScale target_scale(const Pipeline& fitted) {
  TargetScale whole;
  for (const Transformer& transformer : fitted.transformers()) {
    const auto* step = dynamic_cast<const detail::StandardizeTargetsStep*>(
        detail::Access::impl(transformer).get());
    if (step == nullptr) continue;
    whole.mean += whole.deviation * step->scale().mean;
    whole.deviation *= step->scale().deviation;
  }
  return whole;
}

}  // namespace headrace
