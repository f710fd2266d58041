#pragma once

#include "training/model/operation.h"

namespace headrace::detail {

/// Its weight and bias are the node's first parameters, and what it keeps comes first too. So a
/// dense layer that takes the node over can still use it.
class LayerNormOperation final : public LayerOperation {
 public:
  LayerNormOperation(const Grid& grid, float epsilon) : grid_(grid), epsilon_(epsilon) {}

  LayerNorm in(const NodePass& pass) const;

  std::size_t kept_floats(std::size_t examples) const override;
  void forward(const NodePass& pass) const override;
  void to_inputs(const NodePass& pass) const override;

 private:
  Grid grid_;
  float epsilon_;
};

}  // namespace headrace::detail
