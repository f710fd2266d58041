#pragma once

#include <filesystem>
#include <memory>

#include "headrace/storage.h"

namespace headrace::detail {

/// Whether a path starts with a scheme and "://". `std::filesystem::absolute` and
/// `lexically_normal` would spoil such a one.
bool is_url(const std::filesystem::path& path);

/// Where some data is, and what reads it.
struct Location {
  /// Fit to be shown and saved: a URL has lost its password and its query.
  std::filesystem::path path;
  /// Never null. For `path` and the other paths of its server, it puts back what was taken out.
  std::shared_ptr<const Storage> storage;
};

/// For a URL and the storage that reads it. Locating the result again changes nothing.
Location locate(const std::filesystem::path& path, std::shared_ptr<const Storage> storage);

}  // namespace headrace::detail
