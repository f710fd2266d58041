#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "src/system/disk_cache/entry.h"

namespace headrace::detail::disk_cache {

/// One version of a file, as the storage has listed or opened it.
struct KnownFile {
  static constexpr std::uint64_t unknown_size = UINT64_MAX;

  /// The digest of the file's path.
  Digest location{};
  /// The key of the file's entry in the cache.
  Digest key{};
  std::string version{};
  /// It is unknown at first for a file that was only listed.
  std::atomic<std::uint64_t> size = unknown_size;
  /// Whether it may no longer be the latest, so that the storage must be asked again.
  mutable std::atomic<bool> is_in_doubt = false;
  KnownFile* next = nullptr;
};

/// A hash table that only grows, so that it needs no lock: none that a compute thread could wait
/// for, and none that a fork could leave taken.
class KnownFiles {
 public:
  KnownFiles() = default;
  KnownFiles(const KnownFiles&) = delete;
  KnownFiles& operator=(const KnownFiles&) = delete;

  ~KnownFiles() {
    for (const std::atomic<KnownFile*>& bucket : buckets_) {
      for (KnownFile* file = bucket; file != nullptr;) delete std::exchange(file, file->next);
    }
  }

  /// The latest for that location, or null.
  KnownFile* find(Digest location) const {
    KnownFile* file = buckets_[location.low % buckets_.size()];
    while (file != nullptr && file->location != location) file = file->next;
    return file;
  }

  KnownFile& add(Digest location, Digest key, const std::string& version) {
    std::atomic<KnownFile*>& bucket = buckets_[location.low % buckets_.size()];
    auto* file =
        new KnownFile{.location = location, .key = key, .version = version, .next = bucket};
    while (!bucket.compare_exchange_weak(file->next, file)) {
    }
    return *file;
  }

 private:
  std::vector<std::atomic<KnownFile*>> buckets_ = std::vector<std::atomic<KnownFile*>>(1 << 18);
};

}  // namespace headrace::detail::disk_cache
