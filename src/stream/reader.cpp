#include "src/stream/reader.h"

#include "src/stream/kinds.h"

namespace headrace::detail {

std::unique_ptr<ByteSource> Fetch::open(const Storage& storage,
                                        const std::filesystem::path& path) const {
  if (waiting_ == Waiting::allowed) return storage.open(path);
  std::unique_ptr<ByteSource> file = storage.try_open(path);
  if (file == nullptr) throw WouldBlock{};
  return file;
}

void Fetch::read(const ByteSource& file, std::uint64_t offset,
                 std::span<std::uint8_t> buffer) const {
  bytes_read_ += buffer.size();
  if (read_buffered_ && (*read_buffered_)({&file, offset, buffer.size()}, buffer.data())) return;
  if (waiting_ == Waiting::allowed) return file.read(offset, std::as_writable_bytes(buffer));
  if (!file.try_read(offset, std::as_writable_bytes(buffer))) throw WouldBlock{};
}

Reader::Reader(std::size_t size, Schema schema, Account account)
    : size_(size), schema_(with_kinds(std::move(schema))), account_(std::move(account)) {}

Record Reader::fetch_whole(std::size_t index, std::size_t source, Scratch& scratch) const {
  const Fetch waiting(scratch, Fetch::Waiting::allowed);
  const Record record = fetch(index, source, waiting);
  const auto* unread = std::get_if<const UnreadImage*>(&record);
  return unread != nullptr ? (*unread)->read(Window::whole((*unread)->size), waiting) : record;
}

}  // namespace headrace::detail
