#pragma once

#include <cstddef>
#include <span>

#include "training/backend/backend.h"

namespace headrace::detail {

/// A parameter's weights, or one of its optimizer's states, as the host sees them: row after row,
/// without whatever the back end keeps between the rows.
class WeightArray {
 public:
  WeightArray(Backend& backend, const Matrix& matrix) : backend_(&backend), matrix_(matrix) {}

  std::size_t rows() const { return matrix_.rows; }
  std::size_t width() const { return matrix_.columns; }

  /// Both take whole rows.
  void upload(std::span<const float> from, std::size_t first_row = 0) const;
  void download(std::span<float> to, std::size_t first_row = 0) const;

 private:
  /// Downloads `rows` rows in parts, with their gaps, and calls `use(first_row, part)` for each.
  template <typename Use>
  void for_each_part(std::size_t first_row, std::size_t rows, const Use& use) const;

  Backend* backend_;
  Matrix matrix_;
};

}  // namespace headrace::detail
