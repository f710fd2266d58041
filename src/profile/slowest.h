#pragma once

#include <algorithm>
#include <vector>

#include "src/plan/costs.h"

namespace headrace::detail {

/// The ten slowest examples, each at its slowest. Not thread-safe.
class Slowest {
 public:
  /// An example no slower than this would not be kept.
  double threshold() const { return examples_.size() < count ? 0 : examples_.back().seconds; }

  void add(const TimedExample& example) {
    const auto known = std::ranges::find(examples_, example.index, &TimedExample::index);
    if (known == examples_.end()) {
      examples_.push_back(example);
    } else if (known->seconds < example.seconds) {
      *known = example;
    }
    std::ranges::sort(examples_, std::ranges::greater(), &TimedExample::seconds);
    if (examples_.size() > count) examples_.pop_back();
  }

  /// The slowest first.
  const std::vector<TimedExample>& examples() const { return examples_; }

 private:
  static constexpr std::size_t count = 10;

  std::vector<TimedExample> examples_;
};

}  // namespace headrace::detail
