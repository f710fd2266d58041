#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "datasets/common/labels.h"
#include "datasets/folder/image_tree.h"
#include "headrace/account.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// The images of a folder, and their labels.
struct Listing {
  struct Entry {
    /// The image's path, relative to `root`.
    std::string path;
    std::int64_t label = 0;
  };

  std::filesystem::path root;
  std::vector<Entry> entries{};
  /// Empty if the images have no labels.
  std::vector<std::string> classes{};
  /// Whether the labels came from the files' names, as in "cat.0.jpg".
  bool is_flat = false;
  /// A file such as "metadata.csv" at the root or above it; empty if there is none.
  std::filesystem::path metadata{};
  /// The account, which still lacks the format.
  Account account{};

  std::optional<Labels> labels() const;
};

/// Works out the layout under `folder`, and lists the split that is asked for, in the order of the
/// paths. Unless classes are given, they are the training split's. Throws if the layout is
/// ambiguous or there are no images.
Listing list_images(const ImageTree& tree, const std::filesystem::path& folder,
                    const OpenOptions& options);

/// Gives a flat listing its fixed shuffle. Sorted by name, all of one class would come first, and a
/// subset would hold nothing else.
void mix_classes(Listing& listing);

}  // namespace headrace::detail
