#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "datasets/common/columns.h"
#include "datasets/containers/tar_file.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// Tar files. Those at URLs stay open. So do the others if they are up to 256, and a quarter of the
/// process's descriptors; more are opened for each read. Any threads may use it.
class Shards {
 public:
  Shards(const std::vector<std::filesystem::path>& paths, const OpenOptions& options);

  std::size_t count() const { return paths_.size(); }
  const std::string& path(std::size_t shard) const { return paths_[shard]; }
  const ByteSource& file(std::size_t shard) const { return *files_[shard]; }

  /// For many reads in a row: the shard stays open for as long as the result lives.
  std::shared_ptr<const ByteSource> hold_open(std::size_t shard) const;

 private:
  std::vector<std::string> paths_;
  std::vector<std::shared_ptr<const ByteSource>> files_;
};

/// Some bytes of one shard.
struct ShardPart {
  std::size_t shard = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A part of a shard for each example. Where a saved index told of it, it comes with the spans of
/// the shard that must still be as they were.
class ShardParts {
 public:
  void add(const ShardPart& part) { parts_.push_back(part); }

  /// Makes the latest part depend on a member's headers and start, if an index told of those.
  void depend_on(const TarMember& member);

  const ShardPart& operator[](std::size_t index) const { return parts_[index]; }
  std::span<const TarSpan> spans(std::size_t index) const;

 private:
  std::vector<ShardPart> parts_;
  std::vector<TarSpan> spans_;
  /// For each part up to the last that has any, where its spans end.
  std::vector<std::size_t> span_ends_;
};

/// A source that has a part of a shard for each example.
class ShardColumn : public Column {
 public:
  ShardColumn(SourceSpec spec, std::shared_ptr<const Shards> shards, ShardParts parts)
      : Column(std::move(spec)), shards_(std::move(shards)), parts_(std::move(parts)) {}

  /// With the spans that lie near the part, so that checking them costs no request.
  std::optional<Extent> extent(std::size_t index) const final;

 protected:
  std::uint64_t size_of_part(std::size_t index) const { return parts_[index].size; }

  /// Throws `IoError` if the shard's index proves stale.
  std::optional<Bytes> read(std::size_t index, const Fetch& fetch) const;

 private:
  Extent joined_extent(std::size_t index) const;

  std::shared_ptr<const Shards> shards_;
  ShardParts parts_;
};

class ShardImages final : public ShardColumn {
 public:
  using ShardColumn::ShardColumn;

  Record fetch(std::size_t index, const Fetch& fetch) const override;
};

}  // namespace headrace::detail
