#include "training/backend/cpu/row_buckets.h"

#include <bit>
#include <limits>
#include <numeric>

#include "src/base/core/fail.h"
#include "training/backend/cpu/row_width.h"

namespace headrace::detail {
namespace {

/// Merges entries into `merged`, which may be where they lie, through a hash table of the places of
/// its rows, counted from 1.
class HashMerge {
 public:
  /// So many that a new row seldom finds its slot taken, which the processor would not predict.
  static std::size_t slots_for(std::size_t entries) { return std::bit_ceil(4 * entries + 2); }

  HashMerge(std::uint32_t* slots, std::size_t entries, const RowGradient& room)
      : slots_(slots, slots_for(entries)), merged_{room.rows, room.values, 0, room.width} {
    std::ranges::fill(slots_, 0);
  }

  const RowGradient& merged() const { return merged_; }

  void add(const RowGradient& from, Stripe entries, const ConstMatrix& table) {
    with_width(from.width, [&](auto width) { add(from, entries, table, width); });
  }

 private:
  template <typename Width>
  void add(const RowGradient from, Stripe entries, const ConstMatrix table, Width width) {
    const std::span slots = slots_;
    const int shift = std::countl_zero(slots.size() - 1);
    RowGradient to = merged_;
    for (std::size_t entry = entries.begin; entry < entries.end; ++entry) {
      const std::int64_t row = from.rows[entry];
      if (table.data != nullptr) __builtin_prefetch(table.at(row, 0), 0, 2);
      std::size_t slot = static_cast<std::uint64_t>(row) * 0x9E3779B97F4A7C15 >> shift;
      while (slots[slot] != 0 && to.rows[slots[slot] - 1] != row) {
        slot = (slot + 1) & (slots.size() - 1);
      }
      const float* values = from.values + entry * width;
      if (slots[slot] != 0) {
        float* sums = to.values + (slots[slot] - 1) * width;
        for (std::size_t column = 0; column < width; ++column) sums[column] += values[column];
        continue;
      }
      float* first = to.values + to.count * width;
      for (std::size_t column = 0; column < width; ++column) first[column] = values[column];
      to.rows[to.count] = row;
      slots[slot] = ++to.count;
    }
    merged_ = to;
  }

  std::span<std::uint32_t> slots_;
  RowGradient merged_;
};

void copy_entries(const RowGradient& from, Stripe entries, const RowGradient& to,
                  std::size_t place) {
  std::copy_n(from.rows + entries.begin, entries.size(), to.rows + place);
  std::copy_n(from.values + entries.begin * from.width, entries.size() * from.width,
              to.values + place * to.width);
}

/// Moves the last entries into the gaps between the `filled` stripes, and gives their number.
std::size_t close_gaps(const RowGradient& gradient, std::span<Stripe> filled) {
  while (filled.size() > 1) {
    Stripe& first = filled.front();
    Stripe& last = filled.back();
    const std::size_t moved = std::min(filled[1].begin - first.end, last.size());
    copy_entries(gradient, {last.end - moved, last.end}, gradient, first.end);
    first.end += moved;
    last.end -= moved;
    filled = last.size() == 0 ? filled.first(filled.size() - 1) : filled.subspan(1);
  }
  return filled.front().end;
}

void pad_after(std::size_t distinct, const RowGradient& gradient) {
  const auto& [rows, values, count, width] = gradient;
  std::fill(rows + distinct, rows + count, RowGradient::no_row);
  std::fill(values + distinct * width, values + count * width, 0);
}

}  // namespace

void RowBuckets::merge_in_place(const RowGradient& gradient) {
  const std::size_t entries = gradient.count;
  if (entries < 2) return;
  if (entries < 2 * entries_per_part) {
    HashMerge all(slots_.at_least(HashMerge::slots_for(entries)), entries, gradient);
    all.add(gradient, {0, entries}, {});
    return pad_after(all.merged().count, gradient);
  }

  const std::size_t parts = parts_in(entries, entries_per_part);
  start({gradient.rows, entries}, gradient.width, parts);
  tasks_.run(parts, true, [&](std::size_t part) {
    const Stripe own = part_of(entries, entries_per_part, part);
    Dealer hand = dealer(part, own);
    with_width(gradient.width, [&](auto width) {
      for (std::size_t entry = own.begin; entry < own.end; ++entry) {
        std::copy_n(gradient.values + entry * width, width, hand.next(gradient.rows[entry], width));
      }
    });
  });

  std::array<Stripe, count> places;
  for (std::size_t bucket = 1; bucket < count; ++bucket) {
    places[bucket].begin = places[bucket - 1].begin + size_of(bucket - 1);
  }
  merge({}, [&](std::size_t bucket, const RowGradient& merged) {
    copy_entries(merged, {0, merged.count}, gradient, places[bucket].begin);
    places[bucket].end = places[bucket].begin + merged.count;
  });
  pad_after(close_gaps(gradient, places), gradient);
}

void RowBuckets::start(std::span<const std::int64_t> rows, std::size_t width, std::size_t parts) {
  if (rows.size() >= std::numeric_limits<std::uint32_t>::max()) {
    fail<Error>("trainer: one step cannot look up {} ids; use a smaller batch", rows.size());
  }
  rows_ = rows;
  // With room to spare, since batches of bags differ in size.
  const std::size_t room = std::bit_ceil(rows.size());
  dealt_ = {dealt_rows_.at_least(room), dealt_values_.at_least(room * width), rows.size(), width};
  starts_ = {all_starts_.at_least(std::bit_ceil(parts) * (count + 1)), parts * (count + 1)};
}

RowBuckets::Dealer RowBuckets::dealer(std::size_t part, Stripe entries) const {
  Dealer hand;
  hand.dealt_ = dealt_;
  hand.next_[0] = entries.begin;
  for (const std::int64_t row : rows_.subspan(entries.begin, entries.size())) {
    ++hand.next_[bucket_of(row) + 1];
  }
  std::partial_sum(hand.next_.begin(), hand.next_.end(), hand.next_.begin());
  std::ranges::copy(hand.next_, &starts_[part * (count + 1)]);
  return hand;
}

void RowBuckets::merge(ConstMatrix table,
                       FunctionRef<void(std::size_t bucket, const RowGradient&)> use) {
  std::size_t room = entries_per_part;
  for (std::size_t bucket = 0; bucket < count; ++bucket) {
    room = std::max(room, std::bit_ceil(size_of(bucket)));
  }
  const std::size_t width = dealt_.width;
  std::uint32_t* slots = slots_.at_least(tasks_.threads() * HashMerge::slots_for(room));
  std::int64_t* rows = merged_rows_.at_least(tasks_.threads() * room);
  float* values = merged_values_.at_least(tasks_.threads() * room * width);
  tasks_.run_in_slots(count, true, [&](std::size_t bucket, std::size_t thread) {
    HashMerge own(slots + thread * HashMerge::slots_for(room), size_of(bucket),
                  {rows + thread * room, values + thread * room * width, room, width});
    for (std::size_t part = 0; part < starts_.size() / (count + 1); ++part) {
      own.add(dealt_, entries_of(bucket, part), table);
    }
    use(bucket, own.merged());
  });
}

Stripe RowBuckets::entries_of(std::size_t bucket, std::size_t part) const {
  const std::size_t place = part * (count + 1) + bucket;
  return {starts_[place], starts_[place + 1]};
}

std::size_t RowBuckets::size_of(std::size_t bucket) const {
  std::size_t size = 0;
  for (std::size_t part = 0; part < starts_.size() / (count + 1); ++part) {
    size += entries_of(bucket, part).size();
  }
  return size;
}

}  // namespace headrace::detail
