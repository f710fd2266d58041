#pragma once

// An optimizer is a rule: a small, trivially copyable struct with these members.
//
//   Options                     its public option struct
//   name                        what optimizer text calls it
//   settings(Options&)          the options under their members' names, in the order of text
//   Rule(Options, UpdateStep)   the coefficients of one step
//   state_names                 the floats that it may keep for each weight, in checkpoints
//   states()                    how many of those it keeps
//   first_state()               what the first of them starts at; the others start at zero
//   (weight, gradient, state)   updates one weight
//
// The last is plain arithmetic on floats, for any device, and serves dense and sparse parameters.
// It may use any of `State`, of which only the first `states()` are kept; the others read as zero.
//
// A rule that works the weight out from its state also has `adopt(weight, state)`, which the host
// calls when a weight is set from outside.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "training/math/any_device.h"

namespace headrace::detail {

inline constexpr std::size_t most_states = 3;

/// What an optimizer remembers about one weight.
using State = std::array<float, most_states>;

struct UpdateStep {
  /// Counted from 1.
  std::uint64_t number = 1;
  /// On the learning rate, from the schedule and the parameter's group.
  double rate_factor = 1;
  bool is_sparse = false;
};

/// The values that a setting may have, as a float32.
enum class Allowed { not_negative, positive, not_positive, fraction };

/// One of an optimizer's options: a number or a flag.
struct OptimizerSetting {
  std::string_view name{};
  double* number = nullptr;
  Allowed allowed = Allowed::not_negative;
  bool* flag = nullptr;
};

}  // namespace headrace::detail
