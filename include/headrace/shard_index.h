#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "headrace/storage.h"

namespace headrace {

struct IndexOptions {
  /// A local folder for the indexes, laid out as the shards are. Empty puts each beside its shard,
  /// which cannot be done at a URL.
  std::filesystem::path folder{};
  /// A field of labels besides "cls", as `TableOptions::target` will name it.
  std::string target{};
  /// What the shards are read through; null chooses by their paths.
  std::shared_ptr<const Storage> storage{};
  /// Called on the calling thread after each shard; what it throws ends the work.
  std::function<void(std::size_t shards_done, std::size_t shards)> on_progress{};
};

/// Writes "NAME.tar.hrindex" for a tar file, for those of a pattern such as "{000..127}.tar", or
/// for those in a folder and its folders. Opening a shard that has its index beside it reads that,
/// and not the shard. Returns the files written.
std::vector<std::filesystem::path> index_shards(const std::filesystem::path& shards,
                                                const IndexOptions& options = {});

}  // namespace headrace
