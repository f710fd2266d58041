#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "training/backend/check/trial.h"

namespace headrace::detail::check {

/// Weights and an optimizer's states, once on the back end and once on the host.
class TwinWeights {
 public:
  TwinWeights(Trial& trial, const UpdateRule& rule, Operand weights);

  const UpdateRule& rule() const { return rule_; }
  const Trainable& trainable() const { return trainable_; }

  /// Its `values` are the host's.
  const Operand& weights() const { return arrays_[0]; }

  void update_on_host(std::size_t place, float gradient);
  void expect_alike(Trial& trial, std::string_view what) const;

 private:
  UpdateRule rule_;
  /// The weights, and then the states.
  std::vector<Operand> arrays_;
  Trainable trainable_;
};

/// Compares what a rule made of an array on the back end with what it made of its `values`.
void expect_updated(Trial& trial, std::string_view what, const Operand& array);

}  // namespace headrace::detail::check
