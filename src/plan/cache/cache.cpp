#include "src/plan/cache/cache.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "src/codecs/jpeg/entropy.h"
#include "src/image/write_pixels.h"
#include "src/plan/cache/records.h"

namespace headrace::detail {
namespace {

constexpr std::size_t samples_wanted = 32;

/// The decoder reads a few bytes past the last bit that it uses. It reads further only in a
/// tile that is wrong despite its checksum, and must not leave the slab even then.
constexpr std::size_t read_overrun = 16;
static_assert(Slabs::padding >= scan_padding);

/// Lays a record's parts end to end.
class Copier {
 public:
  explicit Copier(std::byte* memory) : next_(memory) {}

  template <typename T>
  std::span<T> take(std::size_t count) {
    return {reinterpret_cast<T*>(std::exchange(next_, next_ + count * sizeof(T))), count};
  }

  template <typename T>
  std::span<const T> copy(std::span<const T> values) {
    const std::span<T> copied = take<T>(values.size());
    std::uninitialized_copy(values.begin(), values.end(), copied.begin());
    return copied;
  }

 private:
  std::byte* next_;
};

std::size_t array_bytes(const Record& record, std::size_t element_size) {
  for (const std::int64_t length : shape_of(record)) element_size *= length;
  return element_size;
}

/// The parts with the widest alignment go first.
Record copy_record(const Record& record, std::size_t element_size, Copier& copier) {
  if (const auto* file = std::get_if<EncodedImage>(&record))
    return EncodedImage{copier.copy(file->bytes)};
  if (const auto* indexed = std::get_if<const IndexedJpeg*>(&record)) {
    const IndexedJpeg* jpeg = *indexed;
    IndexedJpeg* copy = copier.take<IndexedJpeg>(1).data();
    const auto tiles = copier.take<Bytes>(jpeg->tiles.size());
    const JpegFormat* format = copier.copy(std::span(jpeg->format, 1)).data();
    std::ranges::transform(jpeg->tiles, tiles.begin(),
                           [&](Bytes tile) { return copier.copy(tile); });
    return new (copy) IndexedJpeg{format, jpeg->spacing, jpeg->present, tiles};
  }
  const auto shape = copier.copy(shape_of(record));
  const auto data = copier.take<std::byte>(array_bytes(record, element_size));
  if (const auto* array = std::get_if<ArrayRecord>(&record)) {
    std::copy_n(array->data, data.size(), data.begin());
  } else {
    write_pixels(pixel_window(record).pixels, reinterpret_cast<std::uint8_t*>(data.data()));
  }
  return ArrayRecord{data.data(), shape};
}

}  // namespace

std::size_t bytes_to_keep(const Record& record, std::size_t element_size) {
  if (const auto* file = std::get_if<EncodedImage>(&record))
    return sizeof(CacheEntry) + file->bytes.size();
  if (const auto* indexed = std::get_if<const IndexedJpeg*>(&record)) {
    const IndexedJpeg* jpeg = *indexed;
    std::size_t bytes = sizeof(CacheEntry) + sizeof(IndexedJpeg) + jpeg->tiles.size_bytes() +
                        sizeof(JpegFormat) + read_overrun;
    for (const Bytes tile : jpeg->tiles) bytes += tile.size();
    return bytes;
  }
  return sizeof(CacheEntry) + shape_of(record).size_bytes() + array_bytes(record, element_size);
}

void Cache::RecordCache::keep(std::size_t index, const CacheEntry& entry,
                              std::size_t element_size) {
  if (find(index) != nullptr) return;  // Work for the next epoch got there first.
  std::byte* memory = cache_->slabs_.allocate(bytes_to_keep(entry.record, element_size));
  if (memory == nullptr) return;
  Copier copier(memory + sizeof(CacheEntry));
  auto* kept = new (memory) CacheEntry(entry);
  kept->record = copy_record(entry.record, element_size, copier);
  slots_[index].store(kept, std::memory_order_release);
}

void Cache::RecordCache::prefetch(std::size_t index) const {
  constexpr std::uintptr_t bytes = 1024;
  const auto start = std::bit_cast<std::uintptr_t>(find(index));
  if (start == 0) return;
  for (std::uintptr_t offset = 0; offset < bytes; offset += alignment) {
    __builtin_prefetch(std::bit_cast<const void*>(start + offset));
  }
}

bool Cache::RecordCache::wants_samples() const {
  return samples_.load(std::memory_order_relaxed) < samples_wanted;
}

void Cache::RecordCache::add_sample(std::size_t stored_bytes, std::size_t prefix_bytes) {
  const std::lock_guard lock(cache_->mutex_);
  ++samples_;
  stored_bytes_ += stored_bytes;
  prefix_bytes_ += prefix_bytes;
  double per_example = 0;
  for (const RecordCache& each : cache_->record_caches_) {
    per_example += static_cast<double>(each.prefix_bytes_) / std::max<double>(each.samples_, 1);
  }
  for (const ArrayCache& each : cache_->array_caches_) per_example += each.bytes_per_example();
  // The margin is for the tables, the ends of slabs and an unlucky sample.
  const bool all_fit = 1.1 * per_example * cache_->examples_ <= cache_->capacity();
  prefers_prefix_ = all_fit || prefix_bytes_ <= stored_bytes_;
}

Cache::RecordCache* Cache::add_record_cache() {
  using Slot = std::atomic<const CacheEntry*>;
  auto* slots = reinterpret_cast<Slot*>(slabs_.allocate(examples_ * sizeof(Slot)));
  if (slots == nullptr) return nullptr;
  std::uninitialized_value_construct_n(slots, examples_);
  return &record_caches_.emplace_back(*this, slots);
}

ArrayCache* Cache::add_array_cache(const SourceSpec& stored) {
  std::byte* index = slabs_.allocate(ArrayCache::index_bytes(examples_));
  if (index == nullptr) return nullptr;
  return &array_caches_.emplace_back(slabs_, stored, examples_, index);
}

}  // namespace headrace::detail
