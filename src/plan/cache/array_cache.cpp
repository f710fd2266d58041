#include "src/plan/cache/array_cache.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "headrace/literals.h"
#include "src/base/core/elements.h"
#include "src/stream/declarations.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

/// A longer array loses little to a pointer, and a group of them would be a large piece.
constexpr std::size_t longest_in_cell = 1_KiB;
constexpr std::size_t arrays_sampled = 32;

/// Work for two epochs may bring an example at once, and only one may write it.
enum class CellState : std::uint8_t { empty, claimed, kept };

std::atomic<CellState>& state_of(std::byte* cell) {
  static_assert(sizeof(std::atomic<CellState>) == 1);
  return *reinterpret_cast<std::atomic<CellState>*>(cell);
}

}  // namespace

bool ArrayCache::suits(const SourceSpec& stored) {
  // A reader may give any picture of bytes a window at a time.
  return !may_be_decoded(stored) && !(has_picture_axes(stored) && stored.dtype == DType::uint8);
}

std::size_t ArrayCache::index_bytes(std::size_t examples) {
  return (examples + group_size - 1) / group_size * sizeof(std::atomic<std::byte*>);
}

ArrayCache::ArrayCache(Slabs& slabs, const SourceSpec& stored, std::size_t examples,
                       std::byte* index)
    : slabs_(&slabs),
      examples_(examples),
      shape_(stored.shape),
      element_size_(size_of(stored.dtype)),
      has_elements_in_cells_(stored.has_fixed_shape() &&
                             byte_count(stored.dtype, shape_) <= longest_in_cell),
      cell_bytes_(1 + (has_elements_in_cells_ ? byte_count(stored.dtype, shape_) : sizeof(void*))),
      groups_(reinterpret_cast<std::atomic<std::byte*>*>(index)) {
  std::uninitialized_value_construct_n(groups_, index_bytes(examples) / sizeof(*groups_));
}

std::optional<ArrayRecord> ArrayCache::find(std::size_t example) const {
  std::byte* cell = cell_of(example);
  if (cell == nullptr || state_of(cell).load(std::memory_order_acquire) != CellState::kept) {
    return std::nullopt;
  }
  if (has_elements_in_cells_) return ArrayRecord{cell + 1, shape_};
  const std::byte* copy = nullptr;
  std::memcpy(static_cast<void*>(&copy), cell + 1, sizeof copy);
  const std::span shape(reinterpret_cast<const std::int64_t*>(copy), shape_.size());
  return ArrayRecord{copy + shape.size_bytes(), shape};
}

void ArrayCache::keep(std::size_t example, const ArrayRecord& record) {
  if (!has_elements_in_cells_ && slabs_->is_full()) return;
  std::byte* cell = make_cell(example);
  CellState expected = CellState::empty;
  if (cell == nullptr || !state_of(cell).compare_exchange_strong(expected, CellState::claimed)) {
    return;
  }
  if (has_elements_in_cells_) {
    std::copy_n(record.data, cell_bytes_ - 1, cell + 1);
  } else {
    const std::byte* copy = copy_with_shape(record);
    if (copy == nullptr) return;
    std::memcpy(cell + 1, static_cast<const void*>(&copy), sizeof copy);
  }
  state_of(cell).store(CellState::kept, std::memory_order_release);
}

double ArrayCache::bytes_per_example() const {
  return cell_bytes_ + static_cast<double>(sampled_bytes_) / std::max<double>(samples_, 1);
}

std::byte* ArrayCache::make_cell(std::size_t example) {
  if (std::byte* cell = cell_of(example); cell != nullptr || slabs_->is_full()) return cell;
  const std::lock_guard lock(mutex_);
  if (std::byte* cell = cell_of(example)) return cell;
  const std::size_t number = example / group_size;
  const std::size_t cells = std::min(group_size, examples_ - number * group_size);
  std::byte* group = slabs_->allocate(cells * cell_bytes_);
  if (group == nullptr) return nullptr;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    new (group + cell * cell_bytes_) std::atomic(CellState::empty);
  }
  groups_[number].store(group, std::memory_order_release);
  return cell_of(example);
}

const std::byte* ArrayCache::copy_with_shape(const ArrayRecord& record) {
  const std::size_t data_bytes = record.elements() * element_size_;
  const std::size_t bytes = record.shape.size_bytes() + data_bytes;
  if (samples_.load(std::memory_order_relaxed) < arrays_sampled) {
    sampled_bytes_ += bytes;
    ++samples_;
  }
  std::byte* copy = slabs_->allocate(bytes);
  if (copy == nullptr) return nullptr;
  std::uninitialized_copy(record.shape.begin(), record.shape.end(),
                          reinterpret_cast<std::int64_t*>(copy));
  std::copy_n(record.data, data_bytes, copy + record.shape.size_bytes());
  return copy;
}

}  // namespace headrace::detail
