#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "training/backend/backend.h"
#include "training/backend/cpu/grid_kernels.h"
#include "training/backend/cpu/stripe.h"

namespace headrace::detail {

/// Writes ending(sum).
struct StoreSums {
  float* output = nullptr;
  Ending ending{};
};

struct AddSums {
  float* output = nullptr;
};

/// Takes the sums as gradients, and writes them as they are before an activation.
struct SlopeSums {
  float* output = nullptr;
  Slope slope{};
};

/// Writes the sums times the mask.
struct DropSums {
  float* output = nullptr;
  DropoutMask mask;
  Write write = Write::replace;
};

/// Takes the sums as the gradients of `trainable`.
struct ApplySums {
  UpdateRule rule;
  Trainable trainable{};
};

/// What becomes of each tile of a product while it is in the nearest cache. The arrays are
/// row-major, in the product's shape.
using Epilogue = std::variant<StoreSums, AddSums, SlopeSums, DropSums, ApplySums>;

/// A row-major matrix without its zeros. Each row's columns are cut into runs.
struct NonzeroTerms {
  struct Term {
    float value;
    /// Its column times the panels' width.
    std::uint32_t place;
  };

  /// A run's part of so many columns of the panels fits in the nearest cache.
  static constexpr std::size_t run_length = 128;
  static constexpr std::size_t run_columns = 64;

  /// The number of runs in a row.
  std::size_t runs = 0;
  /// By row, then by run, with room for `run_length` in each.
  const Term* terms = nullptr;
  const std::uint8_t* counts = nullptr;

  std::span<const Term> of(std::size_t row, std::size_t run) const {
    return {terms + (row * runs + run) * run_length, counts[row * runs + run]};
  }

  bool has_any(std::size_t row) const {
    return std::any_of(counts + row * runs, counts + (row + 1) * runs,
                       [](std::uint8_t count) { return count > 0; });
  }
};

/// The product of `left` and a packed matrix of `columns` columns.
struct Product {
  ConstMatrix left{};
  const float* panels = nullptr;
  std::size_t columns = 0;
  Epilogue epilogue{};
  /// If given, the time that the epilogue takes is added to it.
  double* epilogue_seconds = nullptr;
};

/// The rows of a product that are summed together in registers.
inline constexpr std::size_t tile_rows = 6;

/// The most of a product that one call of `Kernels::multiply` takes.
inline constexpr std::size_t block_rows = 8 * tile_rows;
inline constexpr std::size_t block_columns = 128;

/// The terms that a whole block adds up before it goes on, so that their panels stay in the cache.
inline constexpr std::size_t block_depth = 256;

/// The single-threaded loops for one instruction set.
struct Kernels {
  /// A packed matrix is cut into panels of this many columns. Each is row-major, and the last is
  /// padded with zeros to whole vectors.
  std::size_t panel_width = 0;

  /// Above this share of nonzero terms, `multiply` is faster than `multiply_nonzeros`.
  double densest_to_list = 0;

  /// Copies part of `matrix`, from the start of a panel on, to its place in `panels`, which is
  /// aligned for vectors. One of the matrix's strides must be 1.
  void (*pack)(const ConstMatrix& matrix, Stripe rows, Stripe columns, float* panels) = nullptr;

  /// Computes a block of a product, from the start of a panel on. Each sum adds its terms in
  /// order, whatever the block.
  void (*multiply)(const Product& product, Stripe rows, Stripe columns) = nullptr;

  /// Gives the bits of `multiply` from only the left factor's `nonzeros`, for a block of any width.
  /// `sums` has room for it, in rows that are aligned for vectors and padded to whole ones.
  void (*multiply_nonzeros)(const Product& product, const NonzeroTerms& nonzeros, Stripe rows,
                            Stripe columns, const Matrix& sums) = nullptr;

  /// Sums each row of a row-major matrix.
  void (*sum_rows)(const ConstMatrix& matrix, Write write, float* sums) = nullptr;

  double (*sum_of_squares)(std::span<const float> values) = nullptr;

  /// Treats part of a row-major matrix as a product's sums. It may be the epilogue's own output.
  void (*finish)(const Epilogue& epilogue, const ConstMatrix& sums, Stripe rows,
                 Stripe columns) = nullptr;

  GridKernels grids{};

  std::string_view instruction_set{};
};

/// The kernels for the best instruction set that Highway finds now.
Kernels best_kernels();

/// The kernels for each instruction set that the build and the processor both have, the best first.
std::vector<Kernels> all_kernels();

}  // namespace headrace::detail
