#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "src/base/core/function_ref.h"
#include "training/backend/cpu/memory.h"
#include "training/backend/cpu/tasks.h"

namespace headrace::detail {

/// Sums the repeats among a gradient's rows, in their order. Many rows are first dealt into buckets
/// by where they lie in their table. The threads then share the work, a bucket's hash table fits in
/// the nearest cache, and an update meets each page of the table once.
class RowBuckets {
 public:
  static constexpr std::size_t count = 64;

  /// One task deals about this many entries. Fewer than two such parts are not worth dealing.
  static constexpr std::size_t entries_per_part = 4096;

  /// Deals one part's entries, for one thread.
  class Dealer {
   public:
    /// Gives the place for the values of the part's next entry.
    float* next(std::int64_t row, std::size_t width) {
      const std::size_t place = next_[bucket_of(row)]++;
      dealt_.rows[place] = row;
      return dealt_.values + place * width;
    }

   private:
    friend class RowBuckets;

    RowGradient dealt_;
    std::array<std::uint32_t, count + 1> next_{};
  };

  /// It must outlive the buckets.
  explicit RowBuckets(TaskRunner& tasks) : tasks_(tasks) {}

  /// As `Backend::merge_rows`.
  void merge_in_place(const RowGradient& gradient);

  /// Empties the buckets, for entries of these `rows` that come in so many `parts`.
  void start(std::span<const std::int64_t> rows, std::size_t width, std::size_t parts);

  /// The parts' `entries` follow each other. Any threads may deal them at once.
  Dealer dealer(std::size_t part, Stripe entries) const;

  /// Gives `use` each bucket's distinct rows, on the thread that merged them. Their rows of
  /// `table`, if it has any, have been asked for by then.
  void merge(ConstMatrix table, FunctionRef<void(std::size_t bucket, const RowGradient&)> use);

 private:
  static std::size_t bucket_of(std::int64_t row) {
    constexpr std::uint64_t neighbours = 2048;
    return static_cast<std::uint64_t>(row) / neighbours % count;
  }

  Stripe entries_of(std::size_t bucket, std::size_t part) const;
  std::size_t size_of(std::size_t bucket) const;

  TaskRunner& tasks_;
  std::span<const std::int64_t> rows_;
  RowGradient dealt_;
  /// For each part: where each of its buckets starts in `dealt_`, and where the last ends.
  std::span<std::uint32_t> starts_;

  GrowingArray<std::int64_t> dealt_rows_;
  GrowingArray<float> dealt_values_;
  GrowingArray<std::uint32_t> all_starts_;
  /// Each thread has a share of these.
  GrowingArray<std::uint32_t> slots_;
  GrowingArray<std::int64_t> merged_rows_;
  GrowingArray<float> merged_values_;
};

}  // namespace headrace::detail
