#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "headrace/datasets.h"

namespace headrace::detail {

/// The images of a folder, and their labels.
struct Listing {
  struct Entry {
    /// From `root`.
    std::string path;
    std::int64_t label = 0;
  };

  std::filesystem::path root;
  std::vector<Entry> entries{};
  /// Empty if the images have no labels.
  std::vector<std::string> classes{};
  /// Whether the labels came from the files' names, as in "cat.0.jpg".
  bool is_flat = false;
};

/// Works out the layout under `folder`, and lists the split that is asked for, in the order of the
/// paths. Throws if the layout is ambiguous or there are no images.
Listing list_images(const std::filesystem::path& folder, const OpenOptions& options);

}  // namespace headrace::detail
