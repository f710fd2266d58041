#include "training/backend/cpu/kernels.h"

#include "training/backend/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "training/backend/cpu/kernels.cpp"
#include <algorithm>
#include <array>

#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/system/machine/stopwatch.h"
#include "training/backend/cpu/epilogues-inl.h"
#include "training/backend/cpu/sparse_sums-inl.h"
#include "training/backend/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

/// In grid_kernels.cpp.
GridKernels grid_kernels();

namespace {

/// The terms between two requests for a cache line: a burst of them would stall the arithmetic.
constexpr std::size_t terms_per_fetch = lanes == 16 ? 1 : 4;

/// So many tiles share the asking for the next terms' panels. Those of a wide layer do not all fit
/// in the second cache, and a block's first tile would otherwise wait for each line.
constexpr std::size_t tiles_that_fetch = 7;
constexpr std::size_t later_floats_per_term = panel_width / tiles_that_fetch;

/// The wider a tile, the fewer loads it needs for each multiplication; a list always needs one.
constexpr double densest_to_list = lanes == 16 ? 0.35 : 0.6;

/// Where an element of a matrix of `rows` rows goes when it is packed.
std::size_t packed_place(std::size_t rows, std::size_t row, std::size_t column) {
  const std::size_t within = column % panel_width;
  return (column - within) * rows + row * panel_width + within;
}

void pack_rows(const ConstMatrix matrix, Stripe rows, Stripe columns, float* panels) {
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::size_t column = columns.begin; column < columns.end; column += lanes) {
      hn::Store(hn::LoadU(tag, matrix.at(row, 0) + column), tag,
                panels + packed_place(matrix.rows, row, column));
    }
  }
}

void pack_squares(const ConstMatrix matrix, Stripe rows, Stripe columns, float* panels) {
  for (std::size_t column = columns.begin; column < columns.end; column += lanes) {
    // A batch comes from memory, in runs too short for the processor to fetch ahead by itself.
    const std::size_t later = std::min(column + lanes, columns.end - lanes);
    for (std::size_t row = rows.begin; row < rows.end; row += lanes) {
      Vector square[lanes];
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        square[lane] = hn::LoadU(tag, matrix.at(0, column + lane) + row);
        __builtin_prefetch(matrix.at(0, later + lane) + row, 0, 2);
      }
      transpose(square);
      float* packed = panels + packed_place(matrix.rows, row, column);
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        hn::Store(square[lane], tag, packed + lane * panel_width);
      }
    }
  }
}

/// Packs what does not fill vectors or squares.
void pack_edge(const ConstMatrix matrix, Stripe rows, Stripe columns, float* panels) {
  for (std::size_t column = columns.begin; column < columns.end; column += lanes) {
    const std::size_t count = std::min(lanes, columns.end - column);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      float* packed = panels + packed_place(matrix.rows, row, column);
      hn::Store(hn::Zero(tag), tag, packed);
      for (std::size_t lane = 0; lane < count; ++lane)
        packed[lane] = *matrix.at(row, column + lane);
    }
  }
}

void pack(const ConstMatrix& matrix, Stripe rows, Stripe columns, float* panels) {
  const Stripe whole_columns{columns.begin, columns.end - columns.size() % lanes};
  if (matrix.column_stride == 1) {
    pack_rows(matrix, rows, whole_columns, panels);
  } else {
    const Stripe whole_rows{rows.begin, rows.end - rows.size() % lanes};
    pack_squares(matrix, whole_rows, whole_columns, panels);
    pack_edge(matrix, {whole_rows.end, rows.end}, whole_columns, panels);
  }
  pack_edge(matrix, rows, {whole_columns.end, columns.end}, panels);
}

/// Adds all of `left`'s terms to one tile's `sums`, from `offset` on, or to zero if they are the
/// first. Meanwhile it asks for the `upcoming` lines, and for a share of the `later_panel`.
template <std::size_t vectors>
HWY_NOINLINE void accumulate(const ConstMatrix& left, std::size_t first_row, const float* panel,
                             bool is_first, std::span<const float* const> upcoming,
                             const float* later_panel, std::size_t offset, float* sums) {
  sums += offset;
  const float* rows[tile_rows];
  Vector tile[tile_rows][vectors];
#pragma GCC unroll 6
  for (std::size_t row = 0; row < tile_rows; ++row) {
    // A tile that overhangs the matrix repeats its last row, for sums that nothing reads.
    rows[row] = left.at(std::min(first_row + row, left.rows - 1), 0);
#pragma GCC unroll 4
    for (std::size_t part = 0; part < vectors; ++part) {
      const float* sum = sums + row * block_columns + part * lanes;
      tile[row][part] = is_first ? hn::Zero(tag) : hn::Load(tag, sum);
    }
  }
  const std::size_t stride = left.column_stride;
  const auto add_term = [&](std::size_t term) HWY_ATTR __attribute__((always_inline)) {
    __builtin_prefetch(later_panel + term * later_floats_per_term, 0, 2);
    Vector right[vectors];
#pragma GCC unroll 4
    for (std::size_t part = 0; part < vectors; ++part) {
      right[part] = hn::Load(tag, panel + term * panel_width + part * lanes);
    }
#pragma GCC unroll 6
    for (std::size_t row = 0; row < tile_rows; ++row) {
      const Vector factor = hn::Set(tag, rows[row][term * stride]);
#pragma GCC unroll 4
      for (std::size_t part = 0; part < vectors; ++part) {
        tile[row][part] = hn::MulAdd(factor, right[part], tile[row][part]);
      }
    }
  };
  std::size_t next = 0;
  for (const float* line :
       upcoming.first(std::min(upcoming.size(), left.columns / terms_per_fetch))) {
    __builtin_prefetch(line + offset, 0, 2);
#pragma GCC unroll 4
    for (std::size_t turn = 0; turn < terms_per_fetch; ++turn) add_term(next++);
  }
#pragma GCC unroll 4
  for (; next < left.columns; ++next) add_term(next);
#pragma GCC unroll 6
  for (std::size_t row = 0; row < tile_rows; ++row) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < vectors; ++part) {
      hn::Store(tile[row][part], tag, sums + row * block_columns + part * lanes);
    }
  }
}

/// The narrowest `accumulate` that covers `columns`.
template <std::size_t vectors = tile_vectors>
auto accumulator_for(std::size_t columns) {
  if constexpr (vectors > 1) {
    if (columns <= (vectors - 1) * lanes) return accumulator_for<vectors - 1>(columns);
  }
  return &accumulate<vectors>;
}

/// Calls `finish_tiles`, and adds its time to the product's, if that is wanted.
template <typename Finish>
void time_epilogue(const Product& product, const Finish& finish_tiles) {
  const double begin = product.epilogue_seconds != nullptr ? clock_seconds() : 0;
  finish_tiles();
  if (product.epilogue_seconds != nullptr) *product.epilogue_seconds += clock_seconds() - begin;
}

Stripe stripe_from(std::size_t begin, std::size_t size, std::size_t limit) {
  return {begin, std::min(begin + size, limit)};
}

/// Lists the part of a row-major left factor that follows a tile's, in the order of `multiply`.
void list_next_left(const ConstMatrix& left, Stripe block, Stripe tile, Stripe depth,
                    Upcoming<panel_width>& upcoming) {
  if (left.column_stride != 1) return;
  const bool is_last = tile.end == block.end;
  upcoming.list(left.data, left.row_stride,
                stripe_from(is_last ? block.begin : tile.end, tile_rows, block.end),
                is_last ? stripe_from(depth.end, block_depth, left.columns) : depth);
}

/// Copies a block of a column-major factor to `room`, and gives it as a matrix of its own. Where it
/// lies, its columns are far apart, and contend for a few places in the nearest cache.
ConstMatrix gather_block(const ConstMatrix& left, Stripe rows, Stripe depth, float* room) {
  for (std::size_t term = depth.begin; term < depth.end; ++term) {
    const float* from = left.at(rows.begin, term);
    float* to = room + (term - depth.begin) * block_rows;
    std::size_t row = 0;
    for (; row + lanes <= rows.size(); row += lanes) {
      hn::StoreU(hn::LoadU(tag, from + row), tag, to + row);
    }
    for (; row < rows.size(); ++row) to[row] = from[row];
  }
  return {room, rows.size(), depth.size(), 1, block_rows};
}

ConstMatrix block_of(const ConstMatrix& left, Stripe rows, Stripe depth) {
  return {left.at(rows.begin, depth.begin), rows.size(), depth.size(), left.row_stride,
          left.column_stride};
}

/// A few rows of the left factor meet every panel in turn, so the weights come from memory once,
/// and the epilogue gets long runs of sums.
void multiply(const Product& product, Stripe rows, Stripe columns) {
  HWY_ALIGN float sums[block_rows * block_columns];
  HWY_ALIGN float gathered[block_rows * block_depth];
  const bool gathers = product.left.row_stride == 1 && product.left.column_stride > block_rows;
  const std::size_t terms = product.left.columns;
  const std::size_t panels = (columns.size() + panel_width - 1) / panel_width;
  for (std::size_t term = 0; term < terms; term += block_depth) {
    const Stripe depth = stripe_from(term, block_depth, terms);
    const ConstMatrix left = gathers ? gather_block(product.left, rows, depth, gathered)
                                     : block_of(product.left, rows, depth);
    for (std::size_t row = rows.begin; row < rows.end; row += tile_rows) {
      float* tile_sums = sums + (row - rows.begin) * block_columns;
      const Tile tile{tile_sums, block_columns, stripe_from(row, tile_rows, rows.end), columns,
                      product.columns};
      Upcoming<panel_width> upcoming;
      if (depth.end == terms) upcoming.list(product.epilogue, tile);
      list_next_left(product.left, rows, tile.rows, depth, upcoming);
      const std::size_t share = (row - rows.begin) / tile_rows % tiles_that_fetch;
      const std::size_t later = terms - depth.end < block_depth
                                    ? 0
                                    : block_depth * (panel_width + share * later_floats_per_term);
      for (std::size_t panel = 0; panel < panels; ++panel) {
        const std::size_t column = columns.begin + panel * panel_width;
        const float* own = product.panels + column * terms + term * panel_width;
        accumulator_for(columns.end - column)(left, row - rows.begin, own, term == 0,
                                              upcoming.lines(), own + later, panel * panel_width,
                                              tile_sums);
      }
      if (depth.end == terms) time_epilogue(product, [&] { finish(product.epilogue, tile); });
    }
  }
}

void multiply_nonzeros(const Product& product, const NonzeroTerms& nonzeros, Stripe rows,
                       Stripe columns, const Matrix& sums) {
  // A unit that no example woke has no terms at all. All such rows share one row of zeros.
  std::array<std::size_t, block_rows> all_with_terms;
  std::size_t count = 0;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    if (nonzeros.has_any(row)) all_with_terms[count++] = row;
  }
  const std::span with_terms(all_with_terms.data(), count);
  SparseSums(product, nonzeros, with_terms, columns, sums).sum_from(columns.begin);
  if (count < rows.size()) std::fill_n(sums.at(count, 0), columns.size(), 0);

  time_epilogue(product, [&] {
    for (std::size_t row = rows.begin, next = 0; row < rows.end; ++row) {
      const float* own = sums.at(next < count && with_terms[next] == row ? next++ : count, 0);
      finish(product.epilogue, {own, 0, {row, row + 1}, columns, product.columns});
    }
  });
}

void sum_rows(const ConstMatrix& matrix, Write write, float* sums) {
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    const float* values = matrix.at(row, 0);
    Vector parts = hn::Zero(tag);
    std::size_t column = 0;
    for (; column + lanes <= matrix.columns; column += lanes) {
      parts = hn::Add(parts, hn::LoadU(tag, values + column));
    }
    float sum = sum_of_lanes(parts);
    for (; column < matrix.columns; ++column) sum += values[column];
    sums[row] = write == Write::add ? sums[row] + sum : sum;
  }
}

/// In double, since it is the gradients that are far too large that most need clipping.
double sum_of_squares(std::span<const float> values) {
  std::array<double, 32> parts{};
  for (; values.size() >= parts.size(); values = values.subspan(parts.size())) {
    for (std::size_t part = 0; part < parts.size(); ++part) {
      parts[part] += double{values[part]} * values[part];
    }
  }
  double sum = 0;
  for (const double part : parts) sum += part;
  for (const double value : values) sum += double{value} * value;
  return sum;
}

void finish_part(const Epilogue& epilogue, const ConstMatrix& sums, Stripe rows, Stripe columns) {
  finish(epilogue,
         {sums.at(rows.begin, columns.begin), sums.row_stride, rows, columns, sums.columns});
}

Kernels kernels() {
  return {.panel_width = panel_width,
          .densest_to_list = densest_to_list,
          .pack = pack,
          .multiply = multiply,
          .multiply_nonzeros = multiply_nonzeros,
          .sum_rows = sum_rows,
          .sum_of_squares = sum_of_squares,
          .finish = finish_part,
          .grids = grid_kernels(),
          .instruction_set = hwy::TargetName(HWY_TARGET)};
}

}  // namespace
}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(kernels);

Kernels best_kernels() {
  return HWY_DYNAMIC_DISPATCH(kernels)();
}

std::vector<Kernels> all_kernels() {
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  if (targets.size() < 2) return {best_kernels()};
  std::vector<Kernels> all;
  for (const std::int64_t target : targets) {
    // A choice of its own leaves that of the process alone.
    hwy::ChosenTarget choice;
    choice.Update(target);
    all.push_back(HWY_DISPATCH_TABLE(kernels)[choice.GetIndex()]());
  }
  return all;
}

}  // namespace headrace::detail
#endif
