#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "training/backend/check/trial.h"

namespace headrace::detail::check {

using Doubles = std::vector<double>;

/// Holds an operation to a plain function in double: its output to the function's values, and each
/// gradient to the function's own slope in a random direction.
class Derivatives {
 public:
  /// An input or a parameter, and the place for its gradient.
  struct Argument {
    std::string name;
    Operand value;
    Operand gradient;
    GradientPlace place;
    /// What the function reads.
    Doubles plain;
  };

  Derivatives(Trial& trial, Write write) : trial_(trial), write_(write) {}

  /// The result lasts as long as this object.
  const Argument& add(const std::string& name, std::size_t rows, std::size_t columns);

  /// `from` is the output's gradient.
  void expect(const std::string& operation, const Operand& output, const Operand& from,
              FunctionRef<Doubles()> function);

 private:
  Trial& trial_;
  Write write_;
  std::deque<Argument> arguments_;
};

}  // namespace headrace::detail::check
