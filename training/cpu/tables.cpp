#include "training/cpu/tables.h"

#include <array>
#include <bit>
#include <limits>
#include <type_traits>

#include "src/core/fail.h"

namespace headrace::detail {
namespace {

/// A row that must be fetched from memory takes about as long as this many elements of a loop.
constexpr std::size_t cost_of_a_row = 16;

/// How many ids ahead their rows are asked for: into the second cache, which takes more requests at
/// once than the first.
constexpr std::size_t rows_ahead = 64;

/// Values are worked on in arrays of this many, on the stack.
constexpr std::size_t chunk_size = 256;

/// Calls `use(width)` with a constant for the narrow rows of linear models, to unroll their loops.
template <typename Use>
void with_width(std::size_t width, const Use& use) {
  if (width == 1) return use(std::integral_constant<std::size_t, 1>());
  if (width == 2) return use(std::integral_constant<std::size_t, 2>());
  use(width);
}

class Bags {
 public:
  Bags(const SourceView& ids, Pooling pooling, std::size_t examples)
      : ids_(ids), pooling_(pooling), length_(ids.ids.size() / examples) {}

  /// The work for an example, on average.
  std::size_t cost(std::size_t width) const { return (length_ + 1) * (cost_of_a_row + width); }

  /// Calls `use(entries, first_row, first_column, columns, scale)` for each run of an example's ids
  /// that is pooled into the same rows of the output, and each chunk of the table's columns.
  template <typename Width, typename Use>
  void for_each_pool(std::size_t example, Width width, const Use& use) const {
    Stripe bag{example * length_, (example + 1) * length_};
    if (!ids_.offsets.empty()) {
      bag.begin = ids_.offsets[example];
      bag.end = ids_.offsets[example + 1];
    }
    const float scale = pooling_ == Pooling::mean && bag.size() > 0 ? 1.0F / bag.size() : 1;
    for (std::size_t column = 0; column < width; column += chunk_size) {
      const std::size_t columns = std::min<std::size_t>(chunk_size, width - column);
      if (pooling_ != Pooling::concat) {
        use(bag, column, column, columns, scale);
        continue;
      }
      for (std::size_t entry = bag.begin; entry < bag.end; ++entry) {
        use(Stripe{entry, entry + 1}, (entry - bag.begin) * width + column, column, columns, scale);
      }
    }
  }

  float weight(std::size_t entry) const { return ids_.values.empty() ? 1 : ids_.values[entry]; }

 private:
  SourceView ids_;
  Pooling pooling_;
  std::size_t length_;
};

template <typename Width>
void embed_examples(const ConstMatrix table, Width width, const Bags bags,
                    std::span<const std::int64_t> ids, Stripe examples, const Matrix output) {
  for (std::size_t example = examples.begin; example < examples.end; ++example) {
    const auto pool = [&](Stripe entries, std::size_t first_row, std::size_t first_column,
                          std::size_t columns, float scale) {
      std::array<float, chunk_size> sums;
      std::fill_n(sums.begin(), columns, 0);
      for (std::size_t entry = entries.begin; entry < entries.end; ++entry) {
        __builtin_prefetch(table.at(ids[std::min(entry + rows_ahead, ids.size() - 1)], 0), 0, 2);
        const float* row = table.at(ids[entry], 0) + first_column;
        const float weight = bags.weight(entry);
        for (std::size_t column = 0; column < columns; ++column)
          sums[column] += weight * row[column];
      }
      for (std::size_t column = 0; column < columns; ++column) {
        *output.at(first_row + column, example) = scale * sums[column];
      }
    };
    bags.for_each_pool(example, width, pool);
  }
}

template <typename Width>
void spread_examples(const ConstMatrix from, Width width, const Bags bags, Stripe examples,
                     float* to) {
  for (std::size_t example = examples.begin; example < examples.end; ++example) {
    const auto spread = [&](Stripe entries, std::size_t first_row, std::size_t first_column,
                            std::size_t columns, float scale) {
      std::array<float, chunk_size> pooled;
      for (std::size_t column = 0; column < columns; ++column) {
        pooled[column] = scale * *from.at(first_row + column, example);
      }
      for (std::size_t entry = entries.begin; entry < entries.end; ++entry) {
        float* row = to + entry * width + first_column;
        const float weight = bags.weight(entry);
        for (std::size_t column = 0; column < columns; ++column)
          row[column] = weight * pooled[column];
      }
    };
    bags.for_each_pool(example, width, spread);
  }
}

/// Merges in place, through a hash table of the places of the distinct rows, counted from 1.
template <typename Width>
std::size_t merge_through(std::span<std::uint32_t> slots, const RowGradient gradient, Width width) {
  const int shift = std::countl_zero(slots.size() - 1);
  std::uint32_t distinct = 0;
  for (std::size_t entry = 0; entry < gradient.count; ++entry) {
    const std::int64_t row = gradient.rows[entry];
    std::size_t slot = static_cast<std::uint64_t>(row) * 0x9E3779B97F4A7C15 >> shift;
    while (slots[slot] != 0 && gradient.rows[slots[slot] - 1] != row) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    const float* values = gradient.values + entry * width;
    if (slots[slot] != 0) {
      float* sums = gradient.values + (slots[slot] - 1) * width;
      for (std::size_t column = 0; column < width; ++column) sums[column] += values[column];
      continue;
    }
    float* first = gradient.values + distinct * width;
    for (std::size_t column = 0; column < width; ++column) first[column] = values[column];
    gradient.rows[distinct] = row;
    slots[slot] = ++distinct;
  }
  return distinct;
}

/// The weights, and then the states that are kept.
struct TableArrays {
  explicit TableArrays(const Trainable& table) : arrays{table.weights} {
    for (float* state : table.states) {
      if (state != nullptr) arrays[count++] = state;
    }
  }

  /// Calls `use(number, array)`, in a loop that unrolls.
  template <typename Use>
  void for_each(const Use& use) const {
    for (std::size_t each = 0; each < arrays.size(); ++each) {
      if (each < count) use(each, arrays[each]);
    }
  }

  Trainable trainable_at(std::size_t offset) const {
    Trainable result{arrays[0] + offset};
    for (std::size_t each = 1; each < count; ++each)
      result.states[each - 1] = arrays[each] + offset;
    return result;
  }

  std::array<float*, most_states + 1> arrays;
  std::size_t count = 1;
};

/// Gathers rows side by side, so that the optimizer's loop fills its vectors, and puts them back.
template <typename Width>
void update_narrow_rows(const Kernels& kernels, const ApplySums& apply, const RowGradient gradient,
                        Width width, Stripe entries) {
  const TableArrays table(apply.trainable);
  alignas(64) std::array<std::array<float, chunk_size>, most_states + 1> chunks;
  TableArrays gathered = table;
  for (std::size_t each = 0; each < table.count; ++each)
    gathered.arrays[each] = chunks[each].data();
  const Epilogue update = ApplySums{apply.rule, gathered.trainable_at(0)};
  const std::size_t stride = std::max<std::size_t>(width, apply.trainable.row_stride);
  // Interleaved arrays come with the first.
  const std::size_t fetched = apply.trainable.row_stride > 0 ? 1 : table.count;
  for (std::size_t first = entries.begin; first < entries.end; first += chunk_size / width) {
    const std::size_t count = std::min(chunk_size / width, entries.end - first);
    const std::int64_t* rows = gradient.rows + first;
    const std::size_t last = entries.end - first - 1;
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t place = rows[row] * stride;
      const std::size_t upcoming = rows[std::min(row + rows_ahead, last)] * stride;
      table.for_each([&](std::size_t each, const float* array) {
        if (each < fetched) __builtin_prefetch(array + upcoming, 0, 2);
        std::copy_n(array + place, width, chunks[each].data() + row * width);
      });
    }
    kernels.finish(update,
                   ConstMatrix::row_major(gradient.values + first * width, 1, count * width),
                   {0, 1}, {0, count * width});
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t place = rows[row] * stride;
      table.for_each([&](std::size_t each, float* array) {
        std::copy_n(chunks[each].data() + row * width, width, array + place);
      });
    }
  }
}

void update_wide_rows(const Kernels& kernels, const ApplySums& apply, const RowGradient gradient,
                      Stripe entries) {
  const TableArrays table(apply.trainable);
  const std::size_t width = gradient.width;
  for (std::size_t entry = entries.begin; entry < entries.end; ++entry) {
    kernels.finish(ApplySums{apply.rule, table.trainable_at(gradient.rows[entry] * width)},
                   ConstMatrix::row_major(gradient.values + entry * width, 1, width), {0, 1},
                   {0, width});
  }
}

}  // namespace

void TableOperations::embed(ConstMatrix table, const SourceView& ids, Pooling pooling,
                            Matrix output) {
  const Bags bags(ids, pooling, output.columns);
  tasks_.run_stripes(output.columns, bags.cost(table.columns), [&](Stripe examples) {
    with_width(table.columns,
               [&](auto width) { embed_examples(table, width, bags, ids.ids, examples, output); });
  });
}

void TableOperations::gradient(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                               const RowGradient& gradient) {
  std::ranges::copy(ids.ids, gradient.rows);
  const Bags bags(ids, pooling, output_gradient.columns);
  // On this thread, which merges the rows next and then finds them in its cache.
  with_width(gradient.width, [&](auto width) {
    spread_examples(output_gradient, width, bags, {0, output_gradient.columns}, gradient.values);
  });
}

void TableOperations::merge(const RowGradient& gradient) {
  if (gradient.count < 2) return;
  if (gradient.count >= std::numeric_limits<std::uint32_t>::max()) {
    fail<Error>("trainer: one step cannot look up {} ids; use a smaller batch", gradient.count);
  }
  const std::size_t slot_count = std::bit_ceil(2 * gradient.count);
  const std::span slots(slots_.at_least(slot_count), slot_count);
  std::ranges::fill(slots, 0);
  with_width(gradient.width, [&](auto width) {
    const std::size_t distinct = merge_through(slots, gradient, width);
    std::fill(gradient.rows + distinct, gradient.rows + gradient.count, RowGradient::no_row);
    std::fill(gradient.values + distinct * width, gradient.values + gradient.count * width, 0);
  });
}

void TableOperations::update(const ApplySums& apply, const RowGradient& gradient) {
  const std::span rows(gradient.rows, gradient.count);
  const auto is_row = [](std::int64_t row) { return row != RowGradient::no_row; };
  const std::size_t distinct = std::ranges::partition_point(rows, is_row) - rows.begin();
  tasks_.run_stripes(distinct, cost_of_a_row + gradient.width, [&](Stripe entries) {
    if (gradient.width > chunk_size / 4)
      return update_wide_rows(kernels_, apply, gradient, entries);
    with_width(gradient.width,
               [&](auto width) { update_narrow_rows(kernels_, apply, gradient, width, entries); });
  });
}

}  // namespace headrace::detail
