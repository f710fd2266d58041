#pragma once

// Finds, by their paths alone, which of a folder's files annotate which of its pictures.

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/datasets.h"

namespace headrace::detail {

/// Files of one kind in one place, such as all of "masks/*".
struct AnnotationSet {
  enum class Kind { pictures, xml, text };

  Kind kind = Kind::pictures;
  /// Their paths, by the number of the picture that each belongs to.
  std::map<std::size_t, std::string> files{};
};

struct PairedFolder {
  struct Picture {
    std::string path;
    /// The usual name of the split that a folder on its path is named for, if one is.
    std::string_view split;
  };

  /// In the order of their paths, which start from the folder.
  std::vector<Picture> pictures{};
  /// By patterns such as "masks/*" and "labels/*.txt".
  std::map<std::string, AnnotationSet> sets{};
  /// The files that are neither.
  std::vector<std::string> others{};
};

/// Whether the names near a folder's top speak of pictures beside annotations. It lists few
/// folders.
bool seems_paired(const std::filesystem::path& folder, const OpenOptions& options);

/// An annotation has its picture's name, but for the extension and an ending such as "_mask". It
/// lies in a folder that is named for annotations or is the options' target, has such an ending, or
/// with `beside` is any text or XML file.
PairedFolder pair_files(const std::filesystem::path& folder, bool beside,
                        const OpenOptions& options);

inline std::string_view stem_of(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.substr(0, name.rfind('.'));
}

}  // namespace headrace::detail
