#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/core/function_ref.h"
#include "src/codecs/extensions.h"

namespace headrace::detail {

/// Whether a file is an image; nothing if only its first bytes can tell.
inline std::optional<bool> is_image_by_name(std::string_view name) {
  if (has_image_extension(name)) return true;
  return has_other_extension(name) ? std::optional(false) : std::nullopt;
}

/// A folder's entries by name, in byte order.
struct TreeFolder {
  std::vector<std::string> images{};
  std::vector<std::string> other_files{};
  std::vector<std::string> folders{};
};

/// Takes a file's path from where a walk began. Returning false ends the walk.
using VisitFile = FunctionRef<bool(std::string path, bool is_image)>;

/// Folders and files that need not be the file system's, such as an archive's.
class ImageTree {
 public:
  static constexpr std::size_t all_levels = SIZE_MAX;

  virtual ~ImageTree() = default;

  virtual TreeFolder list(const std::filesystem::path& folder) const = 0;

  /// Visits each file under `root`, a folder's own before those of its folders, and returns false
  /// as soon as `visit` does.
  virtual bool walk(const std::filesystem::path& root, VisitFile visit) const = 0;

  /// Says that the first `levels` of folders, from `root` down, are all going to be looked into, so
  /// that they can be fetched at once. With `all_levels`, so is each file.
  virtual void list_ahead(const std::filesystem::path& /*root*/, std::size_t /*levels*/) const {}

  bool holds_images(const std::filesystem::path& folder) const {
    return !walk(folder, [](const std::string& /*path*/, bool is_image) { return !is_image; });
  }
};

}  // namespace headrace::detail
