#include "training/cpu/products.h"

#include "src/profile/stopwatch.h"

namespace headrace::detail {
namespace {

/// As `fewest_shared_elements`, for multiplications.
constexpr std::size_t fewest_shared_products = 1 << 20;

}  // namespace

const float* Multiplier::pack(const ConstMatrix& matrix) {
  const std::size_t panels = parts_in(matrix.columns, kernels_.panel_width);
  float* packed = panels_.at_least(panels * kernels_.panel_width * matrix.rows);
  // A task's part is long in the direction in which the matrix lies in memory.
  const std::size_t task_columns = matrix.column_stride == 1 ? 512 : kernels_.panel_width;
  const std::size_t task_rows = elements_per_task / task_columns;
  const std::size_t blocks = parts_in(matrix.rows, task_rows);
  const bool large = matrix.rows * matrix.columns >= fewest_shared_elements;
  tasks_.run(parts_in(matrix.columns, task_columns) * blocks, large, [&](std::size_t task) {
    kernels_.pack(matrix, part_of(matrix.rows, task_rows, task % blocks),
                  part_of(matrix.columns, task_columns, task / blocks), packed);
  });
  return packed;
}

double Multiplier::multiply(const ConstMatrix& left, const ConstMatrix& right,
                            const Epilogue& epilogue, bool times_epilogue) {
  const Product product{left, pack(right), right.columns, epilogue};
  const bool large = left.rows * left.columns * right.columns >= fewest_shared_products;
  // Rows are cut evenly, into as many blocks for each thread; no sum depends on how.
  const std::size_t tiles = parts_in(left.rows, tile_rows);
  const std::size_t round = large ? 2 * tasks_.threads() : 1;
  const std::size_t blocks = std::min(tiles, parts_in(left.rows, block_rows * round) * round);
  double share = 0;
  // Neighbouring tasks, which tend to go to one thread, read the same panels.
  tasks_.run(parts_in(right.columns, block_columns) * blocks, large, [&](std::size_t task) {
    const std::size_t block = task % blocks;
    const Stripe rows{tiles * block / blocks * tile_rows,
                      std::min(tiles * (block + 1) / blocks * tile_rows, left.rows)};
    const Stripe columns = part_of(right.columns, block_columns, task / blocks);
    if (task > 0 || !times_epilogue) return kernels_.multiply(product, rows, columns);
    const Stopwatch time;
    kernels_.multiply({product.left, product.panels, product.columns, epilogue, &share}, rows,
                      columns);
    share /= std::max(time.seconds(), 1e-9);
  });
  return share;
}

}  // namespace headrace::detail
