#pragma once

#include <string_view>
#include <vector>

#include "transformers/policies/changes.h"

namespace headrace::detail {

/// timm's RandAugment.
class TimmPolicy {
 public:
  /// From text such as "rand-m9-mstd0.5-inc1". Throws `UsageError`.
  explicit TimmPolicy(std::string_view config);

  int operations() const { return operations_; }
  std::vector<ImageChange> operator()(Size image, Random& draws) const;

 private:
  /// False for an unknown key.
  bool set(std::string_view key, double value);
  double draw_magnitude(Random& draws) const;

  /// `share` is the magnitude over 10, and may pass 1.
  double amount_of(ImageChange::Kind kind, double share, Size image, Random& draws) const;

  int operations_ = 2;
  double probability_ = 0.5;
  double magnitude_ = 10;
  double deviation_ = 0;
  double most_magnitude_ = 10;
  /// Whether every change grows with the magnitude.
  bool increases_ = false;
};

}  // namespace headrace::detail
