#pragma once

#include "datasets/folder/image_tree.h"

namespace headrace::detail {

/// The file system's folders, without hidden entries and links back up. A file is an image by its
/// extension where that says, and otherwise by its first bytes. Nesting past the limits is a
/// `DataError`.
class LocalTree final : public ImageTree {
 public:
  TreeFolder list(const std::filesystem::path& folder) const override;
  bool walk(const std::filesystem::path& root, VisitFile visit) const override;
};

}  // namespace headrace::detail
