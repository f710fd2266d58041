#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datasets/common/columns.h"
#include "datasets/containers/tar_file.h"
#include "headrace/account.h"
#include "headrace/datasets.h"
#include "src/system/files/file_watch.h"

namespace headrace::detail {

/// Some bytes of one shard.
struct ShardPart {
  std::size_t shard = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Tar files. Up to 256 stay open, or a quarter of the process's descriptors if that is less; more
/// are opened for each read. Any threads may use it.
class Shards {
 public:
  Shards(const std::vector<std::filesystem::path>& paths, const OpenOptions& options);

  std::size_t count() const { return paths_.size(); }
  const std::string& path(std::size_t shard) const { return paths_[shard]; }
  std::shared_ptr<const ByteSource> open(std::size_t shard) const;

  /// Throws `DataError` unless the shard is a whole tar archive, without compression. It adds the
  /// encoding of the shard's names to `account`.
  std::vector<TarMember> list(std::size_t shard, Account& account) const;

  std::optional<Bytes> read(const ShardPart& part, const Fetch& fetch) const;
  std::optional<Extent> extent(const ShardPart& part) const;

 private:
  std::shared_ptr<const Storage> storage_;
  std::string encoding_;
  std::vector<std::string> paths_;
  /// Empty if there are too many.
  std::vector<std::shared_ptr<const ByteSource>> files_;
  /// Each as it was first opened, since a shard that is opened anew may be another by then.
  std::vector<std::optional<FileStamp>> stamps_;
};

/// A source that has a part of a shard for each example.
class ShardColumn : public Column {
 public:
  ShardColumn(SourceSpec spec, std::shared_ptr<const Shards> shards, std::vector<ShardPart> parts)
      : Column(std::move(spec)), shards_(std::move(shards)), parts_(std::move(parts)) {}

  std::optional<Extent> extent(std::size_t index) const override {
    return shards_->extent(parts_[index]);
  }

 protected:
  std::uint64_t size_of_part(std::size_t index) const { return parts_[index].size; }

  std::optional<Bytes> read(std::size_t index, const Fetch& fetch) const {
    return shards_->read(parts_[index], fetch);
  }

 private:
  std::shared_ptr<const Shards> shards_;
  std::vector<ShardPart> parts_;
};

class ShardImages final : public ShardColumn {
 public:
  using ShardColumn::ShardColumn;

  Record fetch(std::size_t index, const Fetch& fetch) const override;
};

}  // namespace headrace::detail
