#pragma once

// What `normalize` and `whiten` share: they learn from a sample of the values that reach them.

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/stream.h"
#include "src/stream/step.h"

namespace headrace::detail {

/// A step that `fit` can fit to a sample.
class FittedToSample {
 public:
  virtual ~FittedToSample() = default;

  virtual bool is_fitted() const = 0;

  /// What takes the place of one that is not fitted. `sample` is `sample_of` the training data,
  /// with the transformers that come before the step. Throws `UsageError` and `DataError`.
  virtual Pipeline fitted_to(const DataStream& sample) const = 0;

 protected:
  /// Throws `UsageError`.
  void expect_fitted(std::string_view step) const;
};

/// Up to 100,000 of the examples, in a shuffled order that is always the same, without bad ones.
DataStream sample_of(const Dataset& train);

/// A pass over the sources that a step would change. Workers reduce each to a summary, so that
/// large images never wait in a batch, and one thread adds those up in the sample's order.
class Survey {
 public:
  /// Workers call it concurrently. It throws `BadImage` for an example that the step cannot take.
  using Summarize = std::function<std::vector<double>(const Tensor& values, Random& draws)>;
  /// Returns the number of observations in the summary, such as pixels or patches.
  using Add = std::function<std::size_t(std::span<const double> summary)>;

  /// Throws `UsageError` for sources that are padded, or differ in their axes or channels.
  Survey(const Step& step, const DataStream& sample, Summarize summarize);

  /// As the step gets them, with their channels first.
  const std::vector<SourceSpec>& sources() const { return sources_; }

  /// Goes on until it has had 2,048 examples and 100,000 observations, or the sample ends. Throws
  /// `DataError` if there are no observations at all.
  void run(const Add& add) const;

 private:
  std::string name_;
  DataStream summaries_;
  std::vector<SourceSpec> sources_;
};

}  // namespace headrace::detail
