#include "datasets/archive/shards.h"

#include <algorithm>

#include "datasets/archive/index_file.h"
#include "datasets/common/files.h"
#include "datasets/pack/encoding.h"
#include "src/base/core/fail.h"
#include "src/codecs/formats.h"
#include "src/system/files/file_watch.h"
#include "src/system/files/open_files.h"
#include "src/system/remote/location.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_open_shards = 256;

/// A span with no more than this between it and a part is read with the part.
constexpr std::uint64_t widest_gap_to_span = 16_KiB;

/// A file that holds no descriptor between reads, and refuses to be another file by then.
class ReopenedFile final : public ByteSource {
 public:
  ReopenedFile(std::shared_ptr<const Storage> storage, std::filesystem::path path,
               const ByteSource& opened)
      : storage_(std::move(storage)),
        path_(std::move(path)),
        size_(opened.size()),
        version_(opened.version()) {}

  std::uint64_t size() const override { return size_; }
  std::string version() const override { return version_; }

  std::unique_ptr<ByteSource> open() const { return checked(storage_->open(path_)); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    open()->read(offset, buffer);
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    const std::unique_ptr<ByteSource> file = checked(storage_->try_open(path_));
    return file != nullptr && file->try_read(offset, buffer);
  }

 private:
  std::unique_ptr<ByteSource> checked(std::unique_ptr<ByteSource> file) const {
    if (file != nullptr && (file->size() != size_ || file->version() != version_)) {
      fail_as_changed(path_.native());
    }
    return file;
  }

  std::shared_ptr<const Storage> storage_;
  std::filesystem::path path_;
  std::uint64_t size_;
  std::string version_;
};

}  // namespace

Shards::Shards(const std::vector<std::filesystem::path>& paths, const OpenOptions& options)
    : files_(paths.size()) {
  for (const std::filesystem::path& path : paths) paths_.push_back(absolute_path(path));
  const std::size_t local_count = count() - std::ranges::count_if(paths, is_url);
  const bool all_stay_open = local_count <= std::min(most_open_shards, open_file_limit() / 4);
  run_waiting_tasks(count(), [&](std::size_t shard) {
    std::shared_ptr<const ByteSource> file = open_shared(paths_[shard], options);
    if (!all_stay_open && !is_url(paths[shard])) {
      file = std::make_shared<ReopenedFile>(storage_of(options), paths_[shard], *file);
    }
    files_[shard] = std::move(file);
  });
}

std::shared_ptr<const ByteSource> Shards::hold_open(std::size_t shard) const {
  const auto* closed = dynamic_cast<const ReopenedFile*>(files_[shard].get());
  return closed != nullptr ? closed->open() : files_[shard];
}

void ShardParts::depend_on(const TarMember& member) {
  if (!member.is_from_index) return;
  span_ends_.resize(parts_.size(), spans_.size());
  spans_.push_back(member.headers);
  if (member.link_headers.size > 0) spans_.push_back(member.link_headers);
  span_ends_.back() = spans_.size();
}

std::span<const TarSpan> ShardParts::spans(std::size_t index) const {
  if (index >= span_ends_.size()) return {};
  return std::span(spans_).first(span_ends_[index]).subspan(index == 0 ? 0 : span_ends_[index - 1]);
}

Extent ShardColumn::joined_extent(std::size_t index) const {
  const ShardPart& part = parts_[index];
  std::uint64_t begin = part.offset;
  std::uint64_t end = part.offset + part.size;
  for (const TarSpan& span : parts_.spans(index)) {
    if (span.offset > end + widest_gap_to_span || span.end() + widest_gap_to_span < begin) continue;
    begin = std::min(begin, span.offset);
    end = std::max(end, span.end());
  }
  return {&shards_->file(part.shard), begin, end - begin};
}

std::optional<Extent> ShardColumn::extent(std::size_t index) const {
  return joined_extent(index);
}

std::optional<Bytes> ShardColumn::read(std::size_t index, const Fetch& fetch) const {
  const ShardPart& part = parts_[index];
  const Extent joined = joined_extent(index);
  const std::optional<Bytes> bytes = fetch.read(joined);
  if (!bytes) return std::nullopt;
  for (const TarSpan& span : parts_.spans(index)) {
    const bool is_at_hand = span.offset >= joined.offset && span.end() <= joined.end();
    const std::optional<Bytes> found = is_at_hand
                                           ? bytes->subspan(span.offset - joined.offset, span.size)
                                           : fetch.read({joined.file, span.offset, span.size});
    if (!found) return std::nullopt;
    if (checksum(*found) == span.checksum) continue;
    // No `DataError`, which could be skipped: the classes and the order may be wrong too.
    fail<IoError>(
        "{0}: it has changed since {0}{1} was written; write that again with `headrace index`, or "
        "remove it",
        shards_->path(part.shard), index_extension);
  }
  return bytes->subspan(part.offset - joined.offset, part.size);
}

Record ShardImages::fetch(std::size_t index, const Fetch& fetch) const {
  check_image_file_size(size_of_part(index));
  const std::optional<Bytes> bytes = read(index, fetch);
  return bytes ? Record(EncodedImage{*bytes}) : Pending{};
}

}  // namespace headrace::detail
