#pragma once

#include <cstddef>
#include <cstdint>

#include "training/backend/backend.h"
#include "training/backend/cuda/kernels/threads.h"

namespace headrace::detail::gpu {

/// A `SourceView` of ids. An entry is a place among all of them.
class IdBags {
 public:
  IdBags(const SourceView& source, Pooling pooling, std::size_t examples)
      : ids_(source.ids.data()),
        weights_(source.values.empty() ? nullptr : source.values.data()),
        offsets_(source.offsets.empty() ? nullptr : source.offsets.data()),
        examples_(examples),
        length_(source.ids.size() / examples),
        takes_mean_(pooling == Pooling::mean) {}

  HEADRACE_ON_GPU std::int64_t id(std::size_t entry) const { return ids_[entry]; }

  HEADRACE_ON_GPU float weight(std::size_t entry) const {
    return weights_ != nullptr ? weights_[entry] : 1;
  }

  HEADRACE_ON_GPU std::size_t first_entry(std::size_t example) const {
    return offsets_ != nullptr ? offsets_[example] : example * length_;
  }

  HEADRACE_ON_GPU std::size_t example_of(std::size_t entry) const {
    if (offsets_ == nullptr) return entry / length_;
    return count_passing(examples_,
                         [&](std::size_t each) { return first_entry(each + 1) <= entry; });
  }

  /// What the example's sum is multiplied by.
  HEADRACE_ON_GPU float scale(std::size_t example) const {
    if (!takes_mean_) return 1;
    const std::size_t size = first_entry(example + 1) - first_entry(example);
    return size > 0 ? 1.0F / size : 1;
  }

 private:
  const std::int64_t* ids_;
  const float* weights_;
  const std::int64_t* offsets_;
  std::size_t examples_;
  std::size_t length_;
  bool takes_mean_;
};

/// `Pooling::concat`.
struct GatherKernel {
  using Shared = SharedTile;

  ConstMatrix table;
  IdBags bags;
  Matrix output;

  std::size_t threads() const { return threads_to_transpose(output.columns, output.rows); }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& tile) const {
    const auto read = [&](std::size_t example, std::size_t row) {
      const std::size_t entry = bags.first_entry(example) + row / table.columns;
      return bags.weight(entry) * *table.at(bags.id(entry), row % table.columns);
    };
    const auto write = [&](std::size_t example, std::size_t row, float value) {
      *output.at(row, example) = value;
    };
    transpose(thread, tile, output.columns, output.rows, read, write);
  }
};

/// `Pooling::sum` and `mean`. A warp takes up to 32 columns of an example, and the lanes that a
/// narrow table leaves spare share the bag.
struct PoolKernel {
  using Shared = NothingShared;

  ConstMatrix table;
  IdBags bags;
  Matrix output;

  std::size_t threads() const {
    return output.columns * groups_of(warp_size, table.columns) * warp_size;
  }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& /*shared*/) const {
    const std::size_t parts = groups_of(warp_size, table.columns);
    unsigned across = 1;
    while (across < warp_size && across < table.columns) across *= 2;
    for_each_by_warp(thread, output.columns * parts, [&](std::size_t item, unsigned lane) {
      const std::size_t example = item / parts;
      const std::size_t column = item % parts * warp_size + lane % across;
      const bool is_inside = column < table.columns;
      const std::size_t end = is_inside ? bags.first_entry(example + 1) : 0;
      float sum = 0;
      std::size_t entry = bags.first_entry(example) + lane / across;
      for (; entry < end; entry += warp_size / across) {
        sum += bags.weight(entry) * *table.at(bags.id(entry), column);
      }
      sum = warp_sum(thread, sum, across);
      if (is_inside && lane < across) *output.at(column, example) = bags.scale(example) * sum;
    });
  }
};

struct GatherGradientKernel {
  using Shared = SharedTile;

  ConstMatrix from;
  IdBags bags;
  RowGradient to;

  std::size_t threads() const { return threads_to_transpose(from.rows, from.columns); }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& tile) const {
    const auto read = [&](std::size_t row, std::size_t example) { return *from.at(row, example); };
    const auto write = [&](std::size_t row, std::size_t example, float value) {
      const std::size_t entry = bags.first_entry(example) + row / to.width;
      to.values[example * from.rows + row] = bags.weight(entry) * value;
    };
    transpose(thread, tile, from.rows, from.columns, read, write);
    for_each_index(thread, to.count, [&](std::size_t entry) { to.rows[entry] = bags.id(entry); });
  }
};

/// A thread takes each value of the result, so that bags of any lengths share the work evenly.
struct PoolGradientKernel {
  ConstMatrix from;
  IdBags bags;
  RowGradient to;

  std::size_t threads() const { return to.count * to.width; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto spread = [&](std::size_t index, std::size_t entry, std::size_t column) {
      const std::size_t example = bags.example_of(entry);
      to.values[index] = bags.weight(entry) * (bags.scale(example) * *from.at(column, example));
      if (column == 0) to.rows[entry] = bags.id(entry);
    };
    for_each_element(thread, to.count, to.width, spread);
  }
};

struct ScatterRowsKernel {
  RowGradient from;
  float* table;

  std::size_t threads() const { return from.count * from.width; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto scatter = [&](std::size_t index, std::size_t entry, std::size_t column) {
      const std::int64_t row = from.rows[entry];
      if (row != RowGradient::no_row) table[row * from.width + column] = from.values[index];
    };
    for_each_element(thread, from.count, from.width, scatter);
  }
};

}  // namespace headrace::detail::gpu
