#include "src/stream/fetch.h"

#include <cstring>

namespace headrace::detail {

std::unique_ptr<ByteSource> Fetch::open_whole(const Storage& storage,
                                              const std::filesystem::path& path) const {
  if (std::unique_ptr<ByteSource> file = storage.try_open(path)) return file;
  return ask_to_wait() ? storage.open_whole(path) : nullptr;
}

bool Fetch::read(const ByteSource& file, std::uint64_t offset,
                 std::span<std::uint8_t> buffer) const {
  if (buffer.empty()) return true;
  bytes_read_ += buffer.size();
  const Extent& held = held_.extent;
  if (&file == held.file && offset >= held.offset && offset + buffer.size() <= held.end()) {
    std::memcpy(buffer.data(), held_.bytes + (offset - held.offset), buffer.size());
    return true;
  }
  if (file.try_read(offset, std::as_writable_bytes(buffer))) return true;
  if (!ask_to_wait()) return false;
  file.read(offset, std::as_writable_bytes(buffer));
  return true;
}

std::optional<Bytes> Fetch::read(const Extent& extent) const {
  const auto bytes = scratch_->allocate<std::uint8_t>(extent.size);
  if (!read(*extent.file, extent.offset, bytes)) return std::nullopt;
  return bytes;
}

}  // namespace headrace::detail
