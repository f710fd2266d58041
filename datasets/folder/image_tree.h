#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "src/base/core/function_ref.h"

namespace headrace::detail {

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
  virtual ~ImageTree() = default;

  virtual TreeFolder list(const std::filesystem::path& folder) const = 0;

  /// Visits each file under `root`, a folder's own before those of its folders, and returns false
  /// as soon as `visit` does.
  virtual bool walk(const std::filesystem::path& root, VisitFile visit) const = 0;

  bool holds_images(const std::filesystem::path& folder) const {
    return !walk(folder, [](const std::string& /*path*/, bool is_image) { return !is_image; });
  }
};

}  // namespace headrace::detail
