#include "src/system/remote/remote_file.h"

#include <algorithm>
#include <cstring>

#include "src/system/files/file_watch.h"

namespace headrace::detail {

RemoteFile::RemoteFile(Resource resource, std::uint64_t head_bytes,
                       std::shared_ptr<Downloads> downloads, std::string key)
    : resource_(std::move(resource)), downloads_(std::move(downloads)), key_(std::move(key)) {
  const RangeReader* reading = nullptr;
  const auto keep = [&](std::string_view bytes) {
    if (head_.empty()) head_.reserve(std::min(head_bytes, reading->stamp().size.value_or(0)));
    head_ += bytes;
  };
  RangeReader reader(resource_, std::nullopt, 0, head_bytes, keep);
  reading = &reader;
  const Url answered = read_resource(resource_, reader);
  is_index_page_ = answered.path.ends_with('/') && answered.query.empty();
  stamp_ = reader.stamp();
  has_ranges_ = stamp_.size && !reader.was_range_ignored();
  if (!stamp_.size) stamp_.size = download()->bytes().size();
  version_ = stamp_.version();
  if (!version_.empty()) version_ += resource_.version_suffix;
}

void RemoteFile::read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (try_read(offset, buffer)) return;
  if (offset > size() || buffer.size() > size() - offset) {
    fail<LastingIoError>("{}: cannot read: it ends before byte {}", resource_.name,
                         std::max(offset, size()) + 1);
  }
  if (has_ranges_) {
    std::byte* next = buffer.data();
    const auto fill = [&](std::string_view bytes) {
      std::memcpy(next, bytes.data(), bytes.size());
      next += bytes.size();
    };
    RangeReader reader(resource_, stamp_, offset, offset + buffer.size(), fill);
    read_resource(resource_, reader);
    if (reader.progress() == offset + buffer.size()) return;
    has_ranges_ = false;
  }
  const std::shared_ptr<const Download> whole = download();
  if (whole->bytes().size() != size()) fail_as_changed(resource_.name);
  std::memcpy(buffer.data(), whole->bytes().data() + offset, buffer.size());
}

bool RemoteFile::try_read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (buffer.empty()) return true;
  if (offset > head_.size() || buffer.size() > head_.size() - offset) return false;
  std::memcpy(buffer.data(), head_.data() + offset, buffer.size());
  return true;
}

std::shared_ptr<const Download> RemoteFile::download() const {
  const auto make = [&] { return std::make_shared<const Download>(resource_, stamp_); };
  return download_.get([&] { return downloads_->of(key_, stamp_)->get(make); });
}

}  // namespace headrace::detail
