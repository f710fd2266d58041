#include "training/run/measurements.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "training/execution/distributed/message.h"
#include "training/execution/distributed/rank_group.h"

namespace headrace::detail {
namespace {

std::size_t actual_class(const SourceView& targets, std::size_t classes, std::size_t example) {
  if (!targets.ids.empty()) return targets.ids[example];
  const std::span<const float> shares = targets.values.subspan(example * classes, classes);
  return std::ranges::max_element(shares) - shares.begin();
}

/// How one example's classes compare, among those that have been looked at.
struct ClassRanking {
  std::size_t actual = 0;
  float actual_score = 0;
  std::size_t best = 0;
  float best_score = 0;
  std::size_t ahead_of_actual = 0;

  /// The classes must come in their order.
  void look_at(std::size_t label, float score) {
    if (score > actual_score || (score == actual_score && label < actual)) ++ahead_of_actual;
    if (label > 0 && score <= best_score) return;
    best = label;
    best_score = score;
  }
};

template <typename Value>
void send_list(const std::vector<Value>& values, std::string& message) {
  message += as_message(values.size());
  for (const Value& value : values) message += as_message(value);
}

template <typename Value>
std::vector<Value> take_list(std::string_view& message) {
  std::vector<Value> values(take_value<std::size_t>(message));
  for (Value& value : values) value = take_value<Value>(message);
  return values;
}

std::vector<ConfusionCell> confusion_cells(const Measurements& measurements) {
  std::vector<ConfusionCell> cells;
  cells.reserve(measurements.confusion.size());
  for (const auto& [classes, count] : measurements.confusion) {
    cells.push_back({classes.first, classes.second, count});
  }
  return cells;
}

/// The chance that a positive scores above a negative, a tie counting half.
std::optional<double> area_under_curve(std::vector<float> negatives,
                                       const std::vector<float>& positives) {
  if (negatives.empty() || positives.empty()) return std::nullopt;
  std::ranges::sort(negatives);
  double wins = 0;
  for (const float score : positives) {
    const auto ties = std::ranges::equal_range(negatives, score);
    wins += (ties.begin() - negatives.begin()) + 0.5 * ties.size();
  }
  return wins / negatives.size() / positives.size();
}

double share_or_zero(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / whole;
}

/// Works out `classes` and `macro_f1` from the result's confusion.
void add_class_figures(const std::vector<std::string>& names, Evaluation& result) {
  std::vector<std::size_t> actual(names.size());
  std::vector<std::size_t> predicted(names.size());
  std::vector<std::size_t> correct(names.size());
  for (const ConfusionCell& cell : result.confusion) {
    actual[cell.actual] += cell.count;
    predicted[cell.predicted] += cell.count;
    if (cell.actual == cell.predicted) correct[cell.actual] = cell.count;
  }
  double f1_sum = 0;
  std::size_t classes_met = 0;
  result.classes.reserve(names.size());
  for (std::size_t label = 0; label < names.size(); ++label) {
    const std::size_t mentions = actual[label] + predicted[label];
    result.classes.push_back({.name = names[label],
                              .precision = share_or_zero(correct[label], predicted[label]),
                              .recall = share_or_zero(correct[label], actual[label]),
                              .f1 = share_or_zero(2 * correct[label], mentions),
                              .support = actual[label]});
    f1_sum += result.classes.back().f1;
    if (mentions > 0) ++classes_met;
  }
  result.macro_f1 = f1_sum / classes_met;
}

void summarise_classes(const Measurements& measurements, const std::vector<std::string>& names,
                       Evaluation& result) {
  result.accuracy = share_or_zero(measurements.tally.correct, result.examples);
  result.auc = area_under_curve(measurements.margins[0], measurements.margins[1]);
  std::size_t within = 0;
  for (std::size_t place = 0; place < std::min(names.size(), measurements.places.size()); ++place) {
    within += measurements.places[place];
    result.top_k_accuracy.push_back(share_or_zero(within, result.examples));
  }
  result.confusion = confusion_cells(measurements);
  add_class_figures(names, result);
}

void summarise_errors(const std::vector<ErrorSums>& outputs, double unit, Evaluation& result) {
  ErrorSums all;
  double r2_sum = 0;
  std::size_t varying_outputs = 0;
  for (const ErrorSums& output : outputs) {
    all += output;
    if (output.target_spread == 0) continue;
    r2_sum += 1 - output.squared_errors / output.target_spread;
    ++varying_outputs;
  }
  result.rmse = unit * std::sqrt(all.squared_errors / all.examples);
  result.mae = unit * all.absolute_errors / all.examples;
  if (varying_outputs > 0) result.r2 = r2_sum / varying_outputs;
}

}  // namespace

ErrorSums& ErrorSums::operator+=(const ErrorSums& more) {
  // Chan, Golub and LeVeque's rule for the variance of two samples together.
  const double distance = more.target_mean - target_mean;
  const double share = more.examples / (examples + more.examples);
  target_spread += more.target_spread + examples * share * distance * distance;
  target_mean += share * distance;
  examples += more.examples;
  absolute_errors += more.absolute_errors;
  squared_errors += more.squared_errors;
  return *this;
}

void measure_classes(ConstMatrix logits, const SourceView& targets, Measurements& measurements) {
  const std::size_t classes = std::max<std::size_t>(logits.rows, 2);
  const auto score = [&](std::size_t label, std::size_t example) {
    if (logits.rows == classes) return *logits.at(label, example);
    return label == 0 ? 0.0F : *logits.at(0, example);
  };
  std::vector<ClassRanking> rankings(logits.columns);
  for (std::size_t example = 0; example < rankings.size(); ++example) {
    const std::size_t actual = actual_class(targets, classes, example);
    rankings[example] = {.actual = actual, .actual_score = score(actual, example)};
    if (classes > 2) continue;
    measurements.margins[actual].push_back(score(1, example) - score(0, example));
  }
  // Class by class, which is how the logits lie in memory.
  for (std::size_t label = 0; label < classes; ++label) {
    for (std::size_t example = 0; example < rankings.size(); ++example) {
      rankings[example].look_at(label, score(label, example));
    }
  }
  for (const ClassRanking& ranking : rankings) {
    ++measurements.confusion[{ranking.actual, ranking.best}];
    const std::size_t place = ranking.ahead_of_actual;
    if (place < measurements.places.size()) ++measurements.places[place];
  }
}

void measure_errors(ConstMatrix outputs, const SourceView& targets, Measurements& measurements) {
  measurements.errors.resize(outputs.rows);
  for (std::size_t example = 0; example < outputs.columns; ++example) {
    for (std::size_t output = 0; output < outputs.rows; ++output) {
      const double target = targets.values[example * outputs.rows + output];
      const double error = *outputs.at(output, example) - target;
      measurements.errors[output] += {.examples = 1,
                                      .absolute_errors = std::abs(error),
                                      .squared_errors = error * error,
                                      .target_mean = target};
    }
  }
}

Measurements joined_measurements(RankGroup& ranks, const Measurements& own) {
  std::string sent(as_message(own.tally));
  for (const std::vector<float>& margins : own.margins) send_list(margins, sent);
  send_list(confusion_cells(own), sent);
  sent += as_message(own.places);
  send_list(own.errors, sent);

  Measurements all;
  for (std::string_view message : ranks.meet(RankGroup::Purpose::metrics, sent)) {
    all.tally += take_value<Tally>(message);
    for (std::vector<float>& margins : all.margins) {
      for (const float margin : take_list<float>(message)) margins.push_back(margin);
    }
    for (const ConfusionCell& cell : take_list<ConfusionCell>(message)) {
      all.confusion[{cell.actual, cell.predicted}] += cell.count;
    }
    for (std::size_t& count : all.places) count += take_value<std::size_t>(message);
    // A rank without examples sends no sums.
    const std::vector<ErrorSums> errors = take_list<ErrorSums>(message);
    all.errors.resize(std::max(all.errors.size(), errors.size()));
    for (std::size_t output = 0; output < errors.size(); ++output) {
      all.errors[output] += errors[output];
    }
  }
  return all;
}

Evaluation summarise(const Measurements& measurements, const std::vector<std::string>& classes,
                     double target_unit) {
  const Tally& tally = measurements.tally;
  if (tally.examples == 0) return {};
  Evaluation result{.loss = tally.loss / tally.examples, .examples = tally.examples};
  if (!classes.empty()) summarise_classes(measurements, classes, result);
  if (!measurements.errors.empty()) summarise_errors(measurements.errors, target_unit, result);
  return result;
}

}  // namespace headrace::detail
