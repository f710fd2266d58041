#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>

#include "headrace/schema.h"
#include "src/base/core/rows.h"
#include "src/plan/cache/slabs.h"

namespace headrace::detail {

/// What the cache holds for a source whose records are plain arrays, such as a table's. Any threads
/// may use it.
///
/// An example has a cell: a byte that says whether it is kept, and then its elements if they are
/// short and of one shape, or else a pointer to its shape and elements. Cells are made for a group
/// of neighbours at a time, so a cache that is too small has all sources of the same examples.
class ArrayCache {
 public:
  /// Whether a source, as its reader describes it, can never be an image file or a part of one.
  static bool suits(const SourceSpec& stored);

  /// What the constructor's `index` must have room for.
  static std::size_t index_bytes(std::size_t examples);

  ArrayCache(Slabs& slabs, const SourceSpec& stored, std::size_t examples, std::byte* index);

  std::optional<ArrayRecord> find(std::size_t example) const;

  /// Asks the processor for an example's cell.
  void prefetch(std::size_t example) const { __builtin_prefetch(cell_of(example)); }

  /// Keeps a copy, if there is room.
  void keep(std::size_t example, const ArrayRecord& record);

  /// An estimate, from the first few arrays that were kept.
  double bytes_per_example() const;

 private:
  static constexpr std::size_t group_size = 256;

  /// An example's cell; null if its group has not been made.
  std::byte* cell_of(std::size_t example) const {
    std::byte* group = groups_[example / group_size].load(std::memory_order_acquire);
    return group != nullptr ? group + example % group_size * cell_bytes_ : nullptr;
  }

  std::byte* make_cell(std::size_t example);
  const std::byte* copy_with_shape(const ArrayRecord& record);

  Slabs* slabs_;
  std::size_t examples_;
  Shape shape_;
  std::size_t element_size_;
  bool has_elements_in_cells_;
  std::size_t cell_bytes_;
  std::atomic<std::byte*>* groups_;
  /// Guards the making of groups.
  std::mutex mutex_;
  std::atomic<std::size_t> samples_ = 0;
  std::atomic<std::size_t> sampled_bytes_ = 0;
};

}  // namespace headrace::detail
