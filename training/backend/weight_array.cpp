#include "training/backend/weight_array.h"

#include <algorithm>
#include <vector>

namespace headrace::detail {

template <typename Use>
void WeightArray::for_each_part(std::size_t first_row, std::size_t rows, const Use& use) const {
  constexpr std::size_t rows_in_a_part = 1 << 12;
  std::vector<float> part;
  for (std::size_t row = first_row; row < first_row + rows; row += rows_in_a_part) {
    const std::size_t count = std::min(rows_in_a_part, first_row + rows - row);
    part.resize((count - 1) * matrix_.row_stride + matrix_.columns);
    backend_->download(matrix_.at(row, 0), part);
    use(row, std::span(part));
  }
}

void WeightArray::upload(std::span<const float> from, std::size_t first_row) const {
  const std::size_t width = matrix_.columns;
  if (matrix_.row_stride == width) return backend_->upload(from, matrix_.at(first_row, 0));
  for_each_part(first_row, from.size() / width, [&](std::size_t row, std::span<float> part) {
    for (std::size_t place = 0; place < part.size(); place += matrix_.row_stride) {
      std::ranges::copy(from.first(width), &part[place]);
      from = from.subspan(width);
    }
    backend_->upload(part, matrix_.at(row, 0));
  });
}

void WeightArray::download(std::span<float> to, std::size_t first_row) const {
  const std::size_t width = matrix_.columns;
  if (matrix_.row_stride == width) return backend_->download(matrix_.at(first_row, 0), to);
  auto next = to.begin();
  for_each_part(first_row, to.size() / width, [&](std::size_t /*row*/, std::span<float> part) {
    for (std::size_t place = 0; place < part.size(); place += matrix_.row_stride) {
      next = std::copy_n(&part[place], width, next);
    }
  });
}

}  // namespace headrace::detail
