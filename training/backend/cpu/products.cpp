#include "training/backend/cpu/products.h"

#include <algorithm>
#include <bit>

#include "src/system/machine/stopwatch.h"

namespace headrace::detail {
namespace {

/// Listing the nonzero terms takes about as long as multiplying by this many columns saves.
constexpr std::size_t fewest_columns_to_list = 128;

/// Few terms leave too little arithmetic to hide the epilogue's waits for memory, so their blocks
/// have rows of a whole page, which the processor fetches ahead by itself.
constexpr std::size_t long_block_columns = 1024;

/// Cuts rows evenly, between tiles, into as many blocks for each thread; no sum depends on how.
class RowBlocks {
 public:
  RowBlocks(std::size_t rows, std::size_t most_rows, std::size_t threads)
      : rows_(rows), tiles_(parts_in(rows, tile_rows)) {
    const std::size_t round = threads > 1 ? 2 * threads : 1;
    count_ = std::min(tiles_, parts_in(rows, most_rows * round) * round);
  }

  std::size_t count() const { return count_; }

  Stripe operator[](std::size_t block) const {
    return {tiles_ * block / count_ * tile_rows,
            std::min(tiles_ * (block + 1) / count_ * tile_rows, rows_)};
  }

 private:
  std::size_t rows_;
  std::size_t tiles_;
  std::size_t count_;
};

/// Calls `kernel(product)`, and gives the epilogue's share of its time if there is a place for it.
template <typename Kernel>
void run_block(const Product& product, double* share, const Kernel& kernel) {
  if (share == nullptr) return kernel(product);
  const Stopwatch time;
  kernel({product.left, product.panels, product.columns, product.epilogue, share});
  *share /= std::max(time.seconds(), 1e-9);
}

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
  const std::size_t width = std::min(right.columns, long_block_columns);
  // An odd number of cache lines, so that the rows do not contend for places in the cache.
  const std::size_t stride = (parts_in(width, 16) | 1) * 16;
  // Whatever this step's zeros, so that no later step allocates.
  terms_.at_least(left.rows * (left.columns + NonzeroTerms::run_length));
  counts_.at_least(left.rows * parts_in(left.columns, NonzeroTerms::run_length));
  float* sums = sums_.at_least(tasks_.threads() * block_rows * stride);
  if (nonzero_share(left) > kernels_.densest_to_list) {
    return multiply(left, right, epilogue, times_epilogue);
  }

  const NonzeroTerms nonzeros = list_nonzeros(left);
  const Product product{left, pack(right), right.columns, epilogue};
  const RowBlocks blocks(left.rows, block_rows, threads_for(product));
  const std::size_t tasks = parts_in(right.columns, width) * blocks.count();
  double share = 0;
  tasks_.run_in_slots(tasks, threads_for(product) > 1, [&](std::size_t task, std::size_t slot) {
    const Matrix own = Matrix::row_major(sums + slot * block_rows * stride, block_rows, stride);
    run_block(product, task == 0 && times_epilogue ? &share : nullptr, [&](const Product& timed) {
      kernels_.multiply_nonzeros(timed, nonzeros, blocks[task % blocks.count()],
                                 part_of(right.columns, width, task / blocks.count()), own);
    });
  });
  return share;
}

std::size_t Multiplier::threads_for(const Product& product) const {
  const std::size_t products = product.left.rows * product.left.columns * product.columns;
  return products >= fewest_shared_products ? tasks_.threads() : 1;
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
                            const Epilogue& epilogue, bool times_epilogue) {
  const Product product{left, pack(right), right.columns, epilogue};
  const RowBlocks blocks(left.rows, block_rows, threads_for(product));
  const std::size_t tasks = parts_in(right.columns, block_columns) * blocks.count();
  double share = 0;
  // Neighbouring tasks, which tend to go to one thread, read the same panels.
  tasks_.run(tasks, threads_for(product) > 1, [&](std::size_t task) {
    run_block(product, task == 0 && times_epilogue ? &share : nullptr, [&](const Product& timed) {
      kernels_.multiply(timed, blocks[task % blocks.count()],
                        part_of(right.columns, block_columns, task / blocks.count()));
    });
  });
  return share;
}

}  // namespace headrace::detail
