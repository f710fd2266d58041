#pragma once

// A kernel is a trivially copyable struct of its arguments, with these members.
//
//   threads()          how many threads it can use; it must work with any number of whole blocks
//   Shared             its block's shared memory, if its threads work together
//   (thread[, shared]) what each thread does
//
// `thread` has index() in its block, block(), blocks(), sync() and shuffle_xor(value, lanes). On a
// GPU these are CUDA's own, and the tests bring an emulator's.

#include <array>
#include <cstddef>

#ifdef __CUDACC__
#define HEADRACE_ON_GPU __device__ __forceinline__
#else
#define HEADRACE_ON_GPU inline
#endif

namespace headrace::detail::gpu {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned block_size = 256;
inline constexpr unsigned warps_in_block = block_size / warp_size;

template <typename Kernel>
concept CooperativeKernel = requires { typename Kernel::Shared; };

/// For a kernel whose threads meet only in shuffles.
struct NothingShared {};

constexpr std::size_t groups_of(std::size_t size, std::size_t count) {
  return (count + size - 1) / size;
}

/// Deals `count` items out to the grid's threads, neighbours to neighbours.
template <typename Thread, typename Use>
HEADRACE_ON_GPU void for_each_index(Thread thread, std::size_t count, const Use& use) {
  const std::size_t stride = thread.blocks() * block_size;
  std::size_t index = thread.block() * block_size + thread.index();
  for (; index < count; index += stride) use(index);
}

/// The same for a row-major matrix, with `use(index, row, column)`. A GPU divides slowly, so the
/// loop steps the row and the column instead.
template <typename Thread, typename Use>
HEADRACE_ON_GPU void for_each_element(Thread thread, std::size_t rows, std::size_t columns,
                                      const Use& use) {
  const std::size_t stride = thread.blocks() * block_size;
  const std::size_t row_step = stride / columns;
  const std::size_t column_step = stride - row_step * columns;
  std::size_t index = thread.block() * block_size + thread.index();
  std::size_t row = index / columns;
  std::size_t column = index - row * columns;
  for (; row < rows; index += stride) {
    use(index, row, column);
    row += row_step;
    column += column_step;
    if (column >= columns) {
      column -= columns;
      ++row;
    }
  }
}

/// Deals `count` items out to the grid's warps, each of whose threads calls `use(item, lane)`.
template <typename Thread, typename Use>
HEADRACE_ON_GPU void for_each_by_warp(Thread thread, std::size_t count, const Use& use) {
  const std::size_t stride = thread.blocks() * warps_in_block;
  std::size_t item = thread.block() * warps_in_block + thread.index() / warp_size;
  for (; item < count; item += stride) use(item, thread.index() % warp_size);
}

/// The sum over the lanes that are a multiple of `spacing`, a power of two, away from this one.
/// The whole warp must call it.
template <typename Thread, typename Number>
HEADRACE_ON_GPU Number warp_sum(Thread thread, Number value, unsigned spacing = 1) {
  for (unsigned lanes = warp_size / 2; lanes >= spacing; lanes /= 2) {
    value += thread.shuffle_xor(value, lanes);
  }
  return value;
}

template <typename Number>
using WarpSums = std::array<Number, warps_in_block>;

/// The whole block must call it, and may use `sums` again at once.
template <typename Thread, typename Number>
HEADRACE_ON_GPU Number block_sum(Thread thread, Number value, WarpSums<Number>& sums) {
  value = warp_sum(thread, value);
  if (thread.index() % warp_size == 0) sums[thread.index() / warp_size] = value;
  thread.sync();
  Number total = 0;
  for (unsigned warp = 0; warp < warps_in_block; ++warp) total += sums[warp];
  thread.sync();
  return total;
}

/// The spare column puts the elements of each column in different banks.
using SharedTile = std::array<std::array<float, warp_size + 1>, warp_size>;

constexpr std::size_t threads_to_transpose(std::size_t rows, std::size_t columns) {
  return groups_of(warp_size, rows) * groups_of(warp_size, columns) * block_size;
}

/// Calls `write(row, column, read(row, column))` for each element. A warp reads along a row and
/// writes down a column, so both coalesce if the source is row-major and the result is not.
template <typename Thread, typename Read, typename Store>
HEADRACE_ON_GPU void transpose(Thread thread, SharedTile& tile, std::size_t rows,
                               std::size_t columns, const Read& read, const Store& write) {
  const unsigned lane = thread.index() % warp_size;
  const unsigned warp = thread.index() / warp_size;
  const std::size_t across = groups_of(warp_size, columns);
  const std::size_t tiles = groups_of(warp_size, rows) * across;
  for (std::size_t number = thread.block(); number < tiles; number += thread.blocks()) {
    const std::size_t top = number / across * warp_size;
    const std::size_t left = number % across * warp_size;
    for (unsigned line = warp; line < warp_size; line += warps_in_block) {
      if (top + line >= rows || left + lane >= columns) continue;
      tile[line][lane] = read(top + line, left + lane);
    }
    thread.sync();
    for (unsigned line = warp; line < warp_size; line += warps_in_block) {
      if (top + lane >= rows || left + line >= columns) continue;
      write(top + lane, left + line, tile[lane][line]);
    }
    thread.sync();
  }
}

/// How many of the first `count` numbers pass `test`, which no number passes after one has failed.
template <typename Test>
HEADRACE_ON_GPU std::size_t count_passing(std::size_t count, const Test& test) {
  std::size_t passed = 0;
  while (passed < count) {
    const std::size_t middle = (passed + count) / 2;
    if (test(middle)) {
      passed = middle + 1;
    } else {
      count = middle;
    }
  }
  return passed;
}

}  // namespace headrace::detail::gpu
