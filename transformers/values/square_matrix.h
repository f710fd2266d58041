#pragma once

#include <cstddef>
#include <vector>

namespace headrace::detail {

/// A float32 matrix, laid out for multiplying vectors. Each sum adds its rounded terms in their
/// order, so all instruction sets give the same bits.
class SquareMatrix {
 public:
  /// The vectors that `multiply` takes at a time.
  static constexpr std::size_t group = 8;

  SquareMatrix() = default;
  explicit SquareMatrix(const std::vector<std::vector<double>>& rows);

  /// From one vector to the next, and from one product to the next. It is at least the width.
  std::size_t stride() const { return stride_; }

  /// `vectors` and `products` each have room for `group * stride()` floats.
  void multiply(const float* vectors, float* products) const;

 private:
  std::size_t width_ = 0;
  std::size_t stride_ = 0;
  /// Each column is padded with zeros to the stride.
  std::vector<float> columns_;
};

}  // namespace headrace::detail
