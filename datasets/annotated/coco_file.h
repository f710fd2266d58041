#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "datasets/annotated/instance_masks.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// What one of COCO's JSON files says. An id is its JSON text, since it may be a number or a
/// string.
struct CocoFile {
  struct Image {
    std::string id;
    std::string path;
    /// Empty if it is not given.
    Size size;
  };

  struct Category {
    std::string id;
    std::string name;
  };

  /// One of an image's boxes or captions.
  struct Annotation {
    std::string image{};
    std::string category{};
    std::optional<std::array<float, 4>> box{};
    Outline outline{};
    bool is_crowd = false;
    std::string caption{};
  };

  std::vector<Image> images{};
  std::vector<Category> categories{};
  std::vector<Annotation> annotations{};
  bool has_keypoints = false;
  std::string encoding{};
};

/// Whether a file starts as a JSON object that has one of COCO's lists.
bool starts_as_coco(const std::filesystem::path& path, const OpenOptions& options);

/// It keeps only one entry's JSON in memory at a time. Throws `DataError`.
CocoFile read_coco_file(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
