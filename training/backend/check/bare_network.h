#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "training/backend/check/twin_weights.h"

namespace headrace::detail::check {

struct BareShape {
  /// The features, the hidden layers and the classes; or the classes alone, for a table alone.
  std::vector<std::size_t> widths{};
  std::size_t examples = 0;
  /// Both are 0 without a table.
  std::size_t table_rows = 0;
  std::size_t ids_an_example = 0;

  std::size_t classes() const { return widths.back(); }
};

/// Random examples, in the host's memory.
struct BareBatch {
  BareBatch(Trial& trial, const BareShape& shape);

  std::vector<float> features;
  std::vector<std::int64_t> ids;
  std::vector<std::int64_t> labels;
};

/// The sum of an MLP under Adam and a sparse table under Adagrad, with cross-entropy. It makes the
/// calls that a `Trainer` would, but needs none of the libraries that a `Trainer` does.
class BareNetwork {
 public:
  /// `trial` must outlive it.
  BareNetwork(Trial& trial, BareShape shape);

  /// Queues a step on the back end.
  void step(const BareBatch& batch);

  /// Takes the same step on the host's weights, in plain loops, and returns its summed loss.
  double step_on_host(const BareBatch& batch);

  void expect_alike() const;

 private:
  struct BareLayer {
    TwinWeights weight;
    TwinWeights bias;
    Operand output;
    Operand output_gradient;
    Buffer bias_gradient;
  };

  ConstMatrix input_of(std::size_t layer) const;
  Matrix forward();
  void step_table(ConstMatrix output_gradient);

  Trial& trial_;
  BareShape shape_;
  BatchView view_;
  std::vector<BareLayer> layers_;
  std::optional<TwinWeights> table_;
  Operand table_output_;
  Operand loss_gradient_;
  Buffer row_values_;
  std::shared_ptr<std::int64_t> row_numbers_;
};

}  // namespace headrace::detail::check
