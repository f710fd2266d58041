#include <algorithm>
#include <numeric>

#include "headrace/trainer.h"
#include "src/base/core/access.h"
#include "src/base/core/convert.h"
#include "src/base/core/fail.h"
#include "src/stream/description.h"

namespace headrace {
namespace {

/// Shares count as fractions of an example.
std::vector<double> examples_of_each_class(const Dataset& dataset) {
  const std::int64_t classes = std::ssize(dataset.schema().classes);
  if (classes == 0) detail::fail<UsageError>("balanced class weights: the data has no classes");
  const Tensor targets = detail::converted(labels(dataset), DType::float64);
  const std::span<const double> values = targets.values<double>();
  std::vector<double> counts(classes);
  if (values.size() == dataset.size()) {
    // The trainer names an example whose label is outside the classes, if it ever gets it.
    for (const double label : values) {
      if (label >= 0 && label < classes) counts[static_cast<std::size_t>(label)] += 1;
    }
  } else if (values.size() == dataset.size() * counts.size()) {
    for (std::size_t place = 0; place < values.size(); ++place) {
      if (values[place] > 0) counts[place % counts.size()] += values[place];
    }
  } else {
    detail::fail<UsageError>(
        "balanced class weights: each example needs one class number, or a share for each of the "
        "{} classes, but it has {} targets",
        classes, values.size() / dataset.size());
  }
  return counts;
}

}  // namespace

std::vector<double> balanced_class_weights(const Dataset& dataset) {
  const std::vector<double> counts = examples_of_each_class(dataset);
  const double examples = std::accumulate(counts.begin(), counts.end(), 0.0);
  const std::ptrdiff_t occurring = std::ssize(counts) - std::ranges::count(counts, 0.0);
  std::vector<double> weights;
  weights.reserve(counts.size());
  for (const double count : counts) weights.push_back(count > 0 ? examples / occurring / count : 1);
  return weights;
}

std::vector<double> balanced_class_weights(const DataStream& stream) {
  const detail::StreamDescription& description = *detail::Access::impl(stream);
  if (description.feed) {
    detail::fail<UsageError>(
        "balanced class weights: the classes of {} cannot be counted beforehand; give the weights",
        description.sequential_cause);
  }
  return balanced_class_weights(detail::Access::make<Dataset>(description.reader));
}

}  // namespace headrace
