#include "datasets/archive/shard_listing.h"

#include <algorithm>

#include "datasets/common/files.h"
#include "datasets/common/passed_over.h"
#include "datasets/containers/npy_header.h"
#include "datasets/containers/read_ahead.h"
#include "datasets/folder/image_tree.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/codecs/formats.h"
#include "src/system/remote/location.h"

namespace headrace::detail {
namespace {

/// What the shards that are being read through may hold between them.
constexpr std::uint64_t all_pieces_bytes = 128_MiB;

/// How much of a member's start opening needs.
class NeededStart {
 public:
  explicit NeededStart(const std::string& target)
      : target_ending_(target.empty() ? ".cls" : '.' + lower_case(target)) {}

  /// The bytes needed. An array's header gives its own length, so this may grow once they are read.
  std::uint64_t operator()(const TarMember& member) const {
    const std::string_view name = std::string_view(member.name).substr(member.name.rfind('/') + 1);
    const std::optional<bool> is_image = is_image_by_name(name);
    if (is_image == true) return 0;
    if (has_extension(name, ".npy")) return std::min(member.size, npy_header_bytes(member.start));
    const bool is_label = has_extension(name, ".cls") || has_extension(name, target_ending_);
    if (is_label && member.size <= longest_label) return member.size;
    return is_image.has_value() ? 0 : std::min(member.size, signature_bytes);
  }

 private:
  std::string target_ending_;
};

void expect_tar(const ByteSource& file, const std::string& path) {
  const std::string start = read_text(file, 0, std::min(file.size(), tar_block_bytes));
  if (start.starts_with("\x1F\x8B")) {
    fail<DataError>("{}: a gzipped tar archive cannot be read in random order; gunzip or unpack it",
                    path);
  }
  if (start.empty()) fail<DataError>("{}: it is empty", path);
  if (!starts_as_tar(start) && start != std::string(tar_block_bytes, '\0')) {
    fail<DataError>("{}: it is no tar archive", path);
  }
}

enum class Checksums { left_out, computed };

ShardIndex read_through(const Shards& shards, std::size_t shard, const NeededStart& needed,
                        Checksums checksums) {
  const std::string& path = shards.path(shard);
  const std::shared_ptr<const ByteSource> opened = shards.hold_open(shard);
  const std::uint64_t share = all_pieces_bytes / std::min(shards.count(), most_waiting_tasks());
  const ReadAhead file(*opened, std::min(share, 16_MiB), is_url(path));
  expect_tar(file, path);
  TarContents contents = scan_tar(file, path, [&](TarMember& member) {
    // A hard link comes with what its original was given.
    bool is_new = member.link_headers.size == 0;
    while (needed(member) > member.start.size()) {
      member.start = read_text(file, member.offset, needed(member));
      is_new = true;
    }
    member.headers.size = member.offset + member.start.size() - member.headers.offset;
    if (checksums == Checksums::left_out) return;
    if (is_new) member.headers.checksum = checksum_of(member.headers, file);
    TarSpan& link = member.link_headers;
    if (link.size > 0) link.checksum = checksum_of(link, file);
  });
  // A member that is appended takes the place of the end marker, and may leave the size as it was.
  TarSpan ending{contents.end - std::min(contents.end, 16_KiB)};
  ending.size = contents.end + tar_block_bytes - ending.offset;
  if (checksums == Checksums::computed) ending.checksum = checksum_of(ending, file);
  return {file.size(), ending, std::move(contents.members)};
}

bool has_index(const std::string& path, const OpenOptions& options) {
  try {
    return is_file(path, options);
  } catch (const IoError&) {
    return false;  // A server may answer anything about an address that was not signed.
  }
}

/// Nothing if it is unreadable, damaged or plainly stale, or lacks a start that is needed.
std::optional<ShardIndex> read_saved_index(const std::string& path, const ByteSource& shard,
                                           const NeededStart& needed, const OpenOptions& options) {
  std::vector<std::uint8_t> bytes;
  try {
    const std::unique_ptr<ByteSource> file = storage_of(options)->open_whole(path);
    // Only hard links could make it longer than its shard, which is then the quicker to read.
    if (file->size() > shard.size()) return std::nullopt;
    bytes.resize(file->size());
    file->read(0, std::as_writable_bytes(std::span(bytes)));
  } catch (const IoError&) {
    return std::nullopt;
  }
  std::optional<ShardIndex> index = ShardIndex::parse(bytes);
  if (!index || index->shard_bytes != shard.size()) return std::nullopt;
  for (TarMember& member : index->members) {
    if (needed(member) > member.start.size()) return std::nullopt;
    member.is_from_index = true;
  }
  if (checksum_of(index->ending, shard) != index->ending.checksum) return std::nullopt;
  return index;
}

}  // namespace

void MemberContents::read(std::uint64_t offset, std::span<std::byte> buffer) const {
  const auto start = std::as_bytes(std::span(member_.start));
  if (offset + buffer.size() > start.size()) return shard_.read(member_.offset + offset, buffer);
  std::ranges::copy(start.subspan(offset, buffer.size()), buffer.begin());
}

ShardIndex make_index(const Shards& shards, std::size_t shard, const std::string& target) {
  return read_through(shards, shard, NeededStart(target), Checksums::computed);
}

ShardLister::ShardLister(std::shared_ptr<const Shards> shards, const OpenOptions& options)
    : shards_(std::move(shards)),
      options_(options),
      listed_(shards_->count()),
      tasks_(shards_->count(), most_waiting_tasks(),
             [this](std::size_t shard) { listed_[shard] = list(shard); }) {}

ShardLister::Listed ShardLister::list(std::size_t shard) const {
  const bool has_labels = options_.table.task != TableTask::none;
  const NeededStart needed(has_labels ? options_.table.target : "");
  const std::string index_path = shards_->path(shard) + std::string(index_extension);
  Listed listed;
  std::optional<ShardIndex> index;
  if (has_index(index_path, options_)) {
    index = read_saved_index(index_path, shards_->file(shard), needed, options_);
    listed.has_useless_index = !index;
  }
  if (!index) index = read_through(*shards_, shard, needed, Checksums::left_out);
  listed.members = std::move(index->members);
  listed.encoding = convert_tar_names(listed.members, shards_->path(shard), options_.encoding);
  return listed;
}

std::vector<TarMember> ShardLister::next(Account& account) {
  const std::size_t shard = next_++;
  tasks_.wait_for_first(next_);
  Listed listed = std::move(listed_[shard]);
  if (account.encoding.find(listed.encoding) == std::string::npos) {
    account.encoding += account.encoding.empty() ? listed.encoding : ", " + listed.encoding;
  }
  if (listed.has_useless_index) {
    const std::string name = std::filesystem::path(shards_->path(shard)).filename();
    useless_indexes_.push_back(name + std::string(index_extension));
  }
  if (!has_next()) {
    pass_over(account, "index file", useless_indexes_,
              "one that is stale, damaged or for another --target is of no use; `headrace index` "
              "writes it again");
  }
  return std::move(listed.members);
}

}  // namespace headrace::detail
