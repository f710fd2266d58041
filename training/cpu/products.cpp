#include "training/cpu/products.h"

#include "src/profile/stopwatch.h"

namespace headrace::detail {
namespace {

// As `fewest_shared_elements` and `elements_per_task`, for multiplications.
constexpr std::size_t fewest_shared_products = 1 << 20;
constexpr std::size_t products_per_task = 1 << 20;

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
  const std::size_t panels = parts_in(right.columns, kernels_.panel_width);
  const std::size_t blocks = parts_in(left.rows, block_rows);
  const std::size_t panel_products = block_rows * left.columns * kernels_.panel_width;
  const std::size_t task_panels = parts_in(products_per_task, panel_products);
  const bool large = left.rows * left.columns * right.columns >= fewest_shared_products;
  double share = 0;
  // Neighbouring tasks, which tend to go to one thread, read the same panels.
  tasks_.run(parts_in(panels, task_panels) * blocks, large, [&](std::size_t task) {
    const Stripe rows = part_of(left.rows, block_rows, task % blocks);
    const Stripe columns = part_of(panels, task_panels, task / blocks);
    if (task > 0 || !times_epilogue) return kernels_.multiply(product, rows, columns);
    const Stopwatch time;
    kernels_.multiply({product.left, product.panels, product.columns, epilogue, &share}, rows,
                      columns);
    share /= std::max(time.seconds(), 1e-9);
  });
  return share;
}

}  // namespace headrace::detail
