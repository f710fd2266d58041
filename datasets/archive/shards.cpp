#include "datasets/archive/shards.h"

#include <algorithm>

#include "datasets/common/files.h"
#include "src/base/core/fail.h"
#include "src/codecs/formats.h"
#include "src/system/files/open_files.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_open_shards = 256;

}  // namespace

Shards::Shards(const std::vector<std::filesystem::path>& paths, const OpenOptions& options)
    : storage_(storage_of(options)), encoding_(options.encoding) {
  const bool stay_open = paths.size() <= std::min(most_open_shards, open_file_limit() / 4);
  for (const std::filesystem::path& path : paths) {
    // Absolute, so that a change of working folder does no harm.
    paths_.push_back(absolute_path(path));
    std::unique_ptr<ByteSource> file = storage_->open(paths_.back());
    stamps_.push_back(stamp_of(*file));
    if (stay_open) files_.push_back(std::move(file));
  }
}

std::shared_ptr<const ByteSource> Shards::open(std::size_t shard) const {
  return files_.empty() ? storage_->open(paths_[shard]) : files_[shard];
}

std::vector<TarMember> Shards::list(std::size_t shard, Account& account) const {
  const std::shared_ptr<const ByteSource> file = open(shard);
  const std::string start = read_text(*file, 0, std::min(file->size(), tar_block_bytes));
  if (start.starts_with("\x1F\x8B")) {
    fail<DataError>("{}: a gzipped tar archive cannot be read in random order; gunzip or unpack it",
                    path(shard));
  }
  if (start.empty()) fail<DataError>("{}: it is empty", path(shard));
  if (!starts_as_tar(start) && start != std::string(tar_block_bytes, '\0')) {
    fail<DataError>("{}: it is no tar archive", path(shard));
  }
  std::string found;
  std::vector<TarMember> members = read_tar_members(*file, path(shard), encoding_, &found);
  if (account.encoding.find(found) == std::string::npos) {
    account.encoding += account.encoding.empty() ? found : ", " + found;
  }
  return members;
}

std::optional<Bytes> Shards::read(const ShardPart& part, const Fetch& fetch) const {
  if (const std::optional<Extent> bytes = extent(part)) return fetch.read(*bytes);
  std::unique_ptr<ByteSource> file = storage_->try_open(paths_[part.shard]);
  if (file == nullptr && !fetch.ask_to_wait()) return std::nullopt;
  if (file == nullptr) file = storage_->open(paths_[part.shard]);
  if (stamp_of(*file) != stamps_[part.shard]) fail_as_changed(path(part.shard));
  return fetch.read({file.get(), part.offset, part.size});
}

std::optional<Extent> Shards::extent(const ShardPart& part) const {
  if (files_.empty()) return std::nullopt;
  return Extent{files_[part.shard].get(), part.offset, part.size};
}

Record ShardImages::fetch(std::size_t index, const Fetch& fetch) const {
  check_image_file_size(size_of_part(index));
  const std::optional<Bytes> bytes = read(index, fetch);
  return bytes ? Record(EncodedImage{*bytes}) : Pending{};
}

}  // namespace headrace::detail
