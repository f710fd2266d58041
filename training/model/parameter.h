#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "training/backend/backend.h"
#include "training/backend/weight_array.h"
#include "training/model/plan.h"

namespace headrace::detail {

/// How a parameter learns.
struct Learning {
  std::shared_ptr<const OptimizerDescription> optimizer{};
  double rate_multiplier = 1;
};

/// Weights on a back end, with their optimizer's state and the gradient gathered for the next
/// update.
class Parameter {
 public:
  /// `backend` must outlive it.
  Parameter(ParameterSpec spec, Learning learning, Backend& backend, std::uint64_t seed);

  const ParameterSpec& spec() const { return spec_; }
  const Learning& learning() const { return learning_; }
  Backend& backend() const { return backend_; }
  bool is_frozen() const { return learning_.rate_multiplier == 0; }

  /// A frozen parameter has no states.
  const Trainable& trainable() const { return trainable_; }

  /// It has a row for each place on the first axis, so a bias has one column.
  Matrix matrix() const { return matrix_at(trainable_.weights); }

  WeightArray weights() const { return {backend_, matrix()}; }
  WeightArray state(std::size_t place) const {
    return {backend_, matrix_at(trainable_.states[place])};
  }

  /// `step` has the schedule's factor, but not yet the parameter's own.
  UpdateRule rule(UpdateStep step) const;

  /// Makes the step `next` go on from the weights as they are, whatever its optimizer remembers.
  void adopt_weights(const UpdateStep& next) const;

  /// Where a backward pass must put its share of the gradient; for a table, `count` more rows. They
  /// allocate only for more than ever before.
  GradientPlace next_gradient();
  RowGradient next_rows(std::size_t count);

  /// All that `next_rows` has given since the gradient was dropped.
  RowGradient gathered_rows() const;

  bool has_gradient() const { return has_gradient_; }
  void drop_gradient();

  /// Follows the last backward pass of a step: merges a table's rows, and returns the values.
  std::span<float> complete_gradient();

  /// Follows `complete_gradient`, and drops the gradient.
  void update(const UpdateStep& step);

 private:
  void allocate(std::size_t states);
  Matrix matrix_at(float* first) const;

  /// How many rows the host takes at a time, so that a large table is never held twice.
  std::size_t rows_in_a_part() const { return (1 << 18) / matrix().columns + 1; }

  /// Sets each value of `array` to `next()`.
  template <typename Next>
  void generate(const WeightArray& array, const Next& next) const;

  ParameterSpec spec_;
  Learning learning_;
  Backend& backend_;
  std::size_t count_;
  /// The weights and then each state, or one for them all.
  std::vector<Buffer> buffers_;
  Trainable trainable_;

  bool has_gradient_ = false;
  /// Null until it is first needed.
  Buffer gradient_;
  std::shared_ptr<std::int64_t> row_numbers_;
  Buffer row_values_;
  std::size_t row_count_ = 0;
  std::size_t row_capacity_ = 0;
};

}  // namespace headrace::detail
