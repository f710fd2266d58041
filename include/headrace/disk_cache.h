#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "headrace/storage.h"

namespace headrace {

struct DiskCacheOptions {
  /// The most that the folder may hold; 0 means no cache.
  std::uint64_t bytes = 0;
  /// On a local disk; empty means "headrace" in the user's cache folder.
  std::filesystem::path folder{};
};

/// The same storage, but what is read from it is kept on a local disk, for later epochs, later runs
/// and other processes.
std::shared_ptr<const Storage> with_disk_cache(std::shared_ptr<const Storage> storage,
                                               const DiskCacheOptions& options);

}  // namespace headrace
