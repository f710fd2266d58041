#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>

#include "src/plan/cache/array_cache.h"
#include "src/plan/cache/determinism_check.h"
#include "src/plan/cache/slabs.h"
#include "src/stream/reader.h"

namespace headrace::detail {

struct CacheEntry {
  /// The source's whole record, in the cache's memory.
  Record record;
  /// For the result of a prefix: its type, and the size and orientation of the stored image, which
  /// the image's annotations go by.
  Size stored_size{};
  DType dtype = DType::uint8;
  std::uint8_t orientation = 1;
  /// Whether it has been through the pipeline's deterministic prefix.
  bool is_prefix_result = false;
};

/// Keeps examples from one epoch for the next, up to a cap. Any threads may use it.
///
/// It never evicts. Each epoch visits every example once, so no example is likelier than another to
/// come soon: keeping any fixed share gives that share of hits, where dropping the least recently
/// used would drop each example before its next turn. It also lets a hit take no lock.
class Cache {
 public:
  /// What the cache holds for a source of images, or of a prefix's results.
  class RecordCache {
   public:
    RecordCache(Cache& cache, std::atomic<const CacheEntry*>* slots)
        : cache_(&cache), slots_(slots) {}

    const CacheEntry* find(std::size_t index) const {
      return slots_[index].load(std::memory_order_acquire);
    }

    /// Asks the processor for the start of an entry, which for a JPEG has all but its tiles.
    void prefetch(std::size_t index) const;

    bool has_room() const { return !cache_->slabs_.is_full(); }

    /// Keeps a copy, if there is room. An array's elements take `element_size` bytes each.
    void keep(std::size_t index, const CacheEntry& entry, std::size_t element_size);

    /// Whether examples are still being measured, to choose what to keep.
    bool wants_samples() const;

    /// Adds an example's sizes, as stored and after the prefix.
    void add_sample(std::size_t stored_bytes, std::size_t prefix_bytes);

    /// Whether the prefix's results are better kept than the stored records: if all of them fit, or
    /// if they are the smaller.
    bool prefers_prefix() const { return prefers_prefix_.load(std::memory_order_relaxed); }

   private:
    friend class Cache;

    Cache* cache_;
    std::atomic<const CacheEntry*>* slots_;
    std::atomic<std::size_t> samples_ = 0;
    std::size_t stored_bytes_ = 0;
    std::size_t prefix_bytes_ = 0;
    std::atomic<bool> prefers_prefix_ = false;
  };

  Cache(std::size_t capacity, std::size_t examples)
      : slabs_(capacity), examples_(examples), determinism_(slabs_, examples) {}

  std::size_t capacity() const { return slabs_.capacity(); }
  std::size_t bytes() const { return slabs_.bytes(); }

  /// Each is null if even its index does not fit. All are added before any is used.
  RecordCache* add_record_cache();
  ArrayCache* add_array_cache(const SourceSpec& stored);

  /// Decides for the examples of a user's own data set whether they are kept and served.
  DeterminismCheck& determinism() { return determinism_; }

 private:
  Slabs slabs_;
  std::size_t examples_;
  DeterminismCheck determinism_;
  std::deque<RecordCache> record_caches_;
  std::deque<ArrayCache> array_caches_;
  /// Guards the samples of the record caches.
  std::mutex mutex_;
};

/// About the bytes that keeping a whole record takes.
std::size_t bytes_to_keep(const Record& record, std::size_t element_size);

}  // namespace headrace::detail
