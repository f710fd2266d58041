#include "src/plan/cache/checked_jpegs.h"

#include <algorithm>
#include <memory>

namespace headrace::detail {

CheckedJpegs::CheckedJpegs(std::size_t capacity, std::size_t examples)
    : slabs_(capacity - std::min(capacity, examples * sizeof(Slot))), examples_(examples) {
  const std::size_t pieces = slabs_.capacity() / std::max<std::size_t>(examples, 1) / Slabs::unit;
  has_shares_ = pieces > 0;
  if (has_shares_) room_ = (pieces * Slabs::unit - sizeof(Entry)) / sizeof(EntryPoint);
}

std::optional<CheckedJpeg> CheckedJpegs::find(std::size_t index) const {
  const Slot* slots = slots_.load(std::memory_order_acquire);
  const Entry* entry = slots != nullptr ? slots[index].load(std::memory_order_acquire) : nullptr;
  if (entry == nullptr) return std::nullopt;
  return CheckedJpeg{entry->checksum,
                     {reinterpret_cast<const EntryPoint*>(entry + 1), entry->count}};
}

void CheckedJpegs::keep(std::size_t index, const CheckedJpeg& checked) {
  if (!has_shares_ || find(index)) return;
  std::call_once(is_started_, [this] {
    owned_slots_ = std::vector<Slot>(examples_);
    slots_.store(owned_slots_.data(), std::memory_order_release);
  });
  const std::span<const EntryPoint> points = checked.entry_points;
  std::byte* memory = slabs_.allocate(sizeof(Entry) + points.size_bytes());
  if (memory == nullptr) return;
  auto* entry = new (memory) Entry{checked.checksum, static_cast<std::uint32_t>(points.size())};
  std::uninitialized_copy(points.begin(), points.end(), reinterpret_cast<EntryPoint*>(entry + 1));
  owned_slots_[index].store(entry, std::memory_order_release);
}

}  // namespace headrace::detail
