#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "headrace/storage.h"

namespace headrace {

/// Where the disk cache is, and how large. Python's `DiskCacheOptions` has its rules in full.
struct DiskCacheOptions {
  /// The most that the cache takes, for all of your processes together. It is at least 1 MiB, or 0
  /// for no cache.
  std::uint64_t bytes = 0;
  /// A folder on a local disk; empty means "headrace" in the user's cache folder.
  std::filesystem::path folder{};
};

/// Wraps a storage, so that what is read from it is kept on a local disk, for later epochs, later
/// runs and other processes. Make one each time that you open the data, since it goes by the
/// versions of the files that it has seen.
///
/// A miss is one request, widened to whole blocks of about 256 KiB if there is room to keep them.
/// A read of bytes that another thread or process is fetching waits for those, up to 15 seconds.
/// Opening a file asks the storage for its version, unless the folder's listing gave it. Making
/// room takes a look at every file in the cache, during which misses wait.
std::shared_ptr<const Storage> with_disk_cache(std::shared_ptr<const Storage> storage,
                                               const DiskCacheOptions& options);

}  // namespace headrace
