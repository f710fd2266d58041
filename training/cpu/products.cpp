#include "training/cpu/products.h"

#include <algorithm>
#include <bit>

#include "src/profile/stopwatch.h"

namespace headrace::detail {
namespace {

/// As `fewest_shared_elements`, for multiplications.
constexpr std::size_t fewest_shared_products = 1 << 20;

/// Listing the nonzero terms takes about as long as multiplying by this many columns saves.
constexpr std::size_t fewest_columns_to_list = 128;

/// Above this share of nonzero terms, tiles of several rows are the faster.
constexpr double densest_to_list = 0.65;

/// From some rows, spread evenly.
double nonzero_share(const ConstMatrix& matrix) {
  std::size_t nonzeros = 0;
  std::size_t seen = 0;
  for (std::size_t row = 0; row < matrix.rows; row += parts_in(matrix.rows, 32)) {
    const float* values = matrix.at(row, 0);
    nonzeros += std::count_if(values, values + matrix.columns, [](float x) { return x != 0; });
    seen += matrix.columns;
  }
  return static_cast<double>(nonzeros) / static_cast<double>(seen);
}

}  // namespace

NonzeroTerms Multiplier::list_nonzeros(const ConstMatrix& matrix) {
  constexpr std::size_t length = NonzeroTerms::run_length;
  const std::size_t runs = parts_in(matrix.columns, length);
  NonzeroTerms::Term* terms = terms_.at_least(matrix.rows * runs * length);
  std::uint8_t* counts = counts_.at_least(matrix.rows * runs);
  const std::size_t width = kernels_.panel_width;
  tasks_.run_stripes(matrix.rows, 2 * matrix.columns, [=](Stripe rows) {
    for (std::size_t list = rows.begin * runs; list < rows.end * runs; ++list) {
      const float* values = matrix.at(list / runs, 0);
      const Stripe columns = part_of(matrix.columns, length, list % runs);
      NonzeroTerms::Term* next = terms + list * length;
      for (std::size_t column = columns.begin; column < columns.end; ++column) {
        *next = {values[column], static_cast<std::uint32_t>(column * width)};
        next += (std::bit_cast<std::uint32_t>(next->value) << 1) != 0 ? 1 : 0;  // Either zero.
      }
      counts[list] = next - (terms + list * length);
    }
  });
  return {runs, terms, counts};
}

double Multiplier::multiply_gradient(const ConstMatrix& left, const ConstMatrix& right,
                                     const Epilogue& epilogue, bool times_epilogue) {
  const bool places_fit = left.columns * kernels_.panel_width >> 32 == 0;
  if (right.columns < fewest_columns_to_list || !places_fit) {
    return multiply(left, right, epilogue, times_epilogue);
  }
  // Whatever this step's zeros, so that no later step allocates.
  terms_.at_least(left.rows * (left.columns + NonzeroTerms::run_length));
  counts_.at_least(left.rows * parts_in(left.columns, NonzeroTerms::run_length));
  const bool is_sparse = nonzero_share(left) <= densest_to_list;
  return multiply(left, right, epilogue, times_epilogue,
                  is_sparse ? list_nonzeros(left) : NonzeroTerms());
}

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
                            const Epilogue& epilogue, bool times_epilogue,
                            const NonzeroTerms& nonzeros) {
  const Product product{left, pack(right), right.columns, epilogue, nullptr, nonzeros};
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
    kernels_.multiply({product.left, product.panels, product.columns, epilogue, &share, nonzeros},
                      rows, columns);
    share /= std::max(time.seconds(), 1e-9);
  });
  return share;
}

}  // namespace headrace::detail
