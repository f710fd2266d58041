#pragma once

#include <memory>
#include <string>
#include <vector>

#include "datasets/archive/index_file.h"
#include "datasets/archive/shards.h"
#include "headrace/account.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {

/// A label's text may have up to this many bytes.
inline constexpr std::size_t longest_label = 1024;

/// A member's contents: from its kept start as far as that goes, and otherwise from its shard.
class MemberContents final : public ByteSource {
 public:
  MemberContents(const ByteSource& shard, const TarMember& member)
      : shard_(shard), member_(member) {}

  std::uint64_t size() const override { return member_.size; }
  void read(std::uint64_t offset, std::span<std::byte> buffer) const override;

 private:
  const ByteSource& shard_;
  const TarMember& member_;
};

/// Reads through a shard, for an index to be saved. `target` is a field of labels besides "cls".
/// Throws `DataError` unless the shard is a whole tar archive, without compression.
ShardIndex make_index(const Shards& shards, std::size_t shard, const std::string& target);

/// Gives each shard's members in turn, with the starts that opening needs: labels, arrays' headers
/// and the signatures of files whose names say nothing. It works on several shards at once, and
/// reads a saved index in place of any shard that has a good one.
class ShardLister {
 public:
  /// `options` must outlive it.
  ShardLister(std::shared_ptr<const Shards> shards, const OpenOptions& options);

  const std::shared_ptr<const Shards>& shards() const { return shards_; }
  bool has_next() const { return next_ < shards_->count(); }

  /// Adds to `account` the encoding of the shard's names and, with the last shard, the indexes that
  /// were of no use. It throws as `make_index` does.
  std::vector<TarMember> next(Account& account);

 private:
  struct Listed {
    std::vector<TarMember> members{};
    std::string encoding{};
    bool has_useless_index = false;
  };

  Listed list(std::size_t shard) const;

  std::shared_ptr<const Shards> shards_;
  const OpenOptions& options_;
  std::vector<Listed> listed_;
  std::size_t next_ = 0;
  std::vector<std::string> useless_indexes_;
  /// Last, so that its threads end first.
  WaitingTasks tasks_;
};

}  // namespace headrace::detail
