#include "training/backend/cpu/tables.h"

#include <array>

#include "training/backend/cpu/row_width.h"

namespace headrace::detail {
namespace {

/// A row that must be fetched from memory takes about as long as this many elements of a loop.
constexpr std::size_t cost_of_a_row = 16;

/// How many ids ahead their rows are asked for: into the second cache, which takes more requests at
/// once than the first.
constexpr std::size_t rows_ahead = 64;

/// Values are worked on in arrays of this many, on the stack.
constexpr std::size_t chunk_size = 256;

/// Wider rows fill the optimizer's vectors by themselves.
constexpr std::size_t widest_narrow_row = chunk_size / 4;

class Bags {
 public:
  Bags(const SourceView& ids, Pooling pooling, std::size_t examples)
      : ids_(ids), pooling_(pooling), length_(ids.ids.size() / examples) {}

  /// The work for an example, on average.
  std::size_t cost(std::size_t width) const { return (length_ + 1) * (cost_of_a_row + width); }

  Stripe entries_of(Stripe examples) const {
    if (ids_.offsets.empty()) return {examples.begin * length_, examples.end * length_};
    return {static_cast<std::size_t>(ids_.offsets[examples.begin]),
            static_cast<std::size_t>(ids_.offsets[examples.end])};
  }

  /// Calls `use(entries, first_row, first_column, columns, scale)` for each run of an example's ids
  /// that is pooled into the same rows of the output, and each chunk of the table's columns.
  template <typename Width, typename Use>
  void for_each_pool(std::size_t example, Width width, const Use& use) const {
    const Stripe bag = entries_of({example, example + 1});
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

/// Writes each entry's gradient at `place_of(entry)`. For rows of one chunk, it asks once for each,
/// in order.
template <typename Width, typename PlaceOf>
void spread_examples(const ConstMatrix from, Width width, const Bags bags, Stripe examples,
                     PlaceOf place_of) {
  for (std::size_t example = examples.begin; example < examples.end; ++example) {
    const auto spread = [&](Stripe entries, std::size_t first_row, std::size_t first_column,
                            std::size_t columns, float scale) {
      std::array<float, chunk_size> pooled;
      for (std::size_t column = 0; column < columns; ++column) {
        pooled[column] = scale * *from.at(first_row + column, example);
      }
      for (std::size_t entry = entries.begin; entry < entries.end; ++entry) {
        float* row = place_of(entry) + first_column;
        const float weight = bags.weight(entry);
        for (std::size_t column = 0; column < columns; ++column)
          row[column] = weight * pooled[column];
      }
    };
    bags.for_each_pool(example, width, spread);
  }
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
    spread_examples(output_gradient, width, bags, {0, output_gradient.columns},
                    [&](std::size_t entry) { return gradient.values + entry * width; });
  });
}

bool TableOperations::try_update_by_bucket(ConstMatrix output_gradient, const SourceView& ids,
                                           Pooling pooling, std::size_t width,
                                           const ApplySums& apply) {
  const std::size_t wanted_parts = ids.ids.size() / RowBuckets::entries_per_part;
  const Trainable& table = apply.trainable;
  if (wanted_parts < 2 || width > widest_narrow_row) return false;
  const std::size_t examples = output_gradient.columns;
  const std::size_t part_size = parts_in(examples, wanted_parts);
  const std::size_t parts = parts_in(examples, part_size);
  const Bags bags(ids, pooling, examples);
  buckets_.start(ids.ids, width, parts);
  with_width(width, [&](auto known_width) {
    tasks_.run(parts, true, [&](std::size_t part) {
      const Stripe own = part_of(examples, part_size, part);
      RowBuckets::Dealer dealer = buckets_.dealer(part, bags.entries_of(own));
      spread_examples(output_gradient, known_width, bags, own,
                      [&dealer, known_width, rows = ids.ids](std::size_t entry) {
                        return dealer.next(rows[entry], known_width);
                      });
    });
    const ConstMatrix weights{.data = table.weights,
                              .row_stride = std::max(width, table.row_stride)};
    buckets_.merge(weights, [&](std::size_t /*bucket*/, const RowGradient& merged) {
      update_narrow_rows(kernels_, apply, merged, known_width, {0, merged.count});
    });
  });
  return true;
}

void TableOperations::update(const ApplySums& apply, const RowGradient& gradient) {
  const std::span rows(gradient.rows, gradient.count);
  const auto is_row = [](std::int64_t row) { return row != RowGradient::no_row; };
  const std::size_t distinct = std::ranges::partition_point(rows, is_row) - rows.begin();
  tasks_.run_stripes(distinct, cost_of_a_row + gradient.width, [&](Stripe entries) {
    if (gradient.width > widest_narrow_row)
      return update_wide_rows(kernels_, apply, gradient, entries);
    with_width(gradient.width,
               [&](auto width) { update_narrow_rows(kernels_, apply, gradient, width, entries); });
  });
}

}  // namespace headrace::detail
