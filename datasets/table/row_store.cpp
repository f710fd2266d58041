#include "datasets/table/row_store.h"

#include "datasets/table/targets.h"
#include "src/system/files/short_reads.h"

namespace headrace::detail {

RowStore::RowStore(std::uint64_t size, std::uint64_t row_bytes, std::size_t memory_limit,
                   std::string path)
    : path_(std::move(path)),
      whole_size_(size),
      spool_(std::make_shared<Spool>(SpoolOptions{size, memory_limit, path_, "its parsed rows"})),
      file_(joining_short_reads(spool_, row_bytes)) {}

void RowStore::append(std::span<const std::byte> bytes) {
  if (bytes.size() > whole_size_ - size()) fail_changed(path_);
  spool_->append(bytes);
}

void RowStore::expect_whole() const {
  if (size() != whole_size_) fail_changed(path_);
}

std::optional<const std::byte*> RowStore::read(std::uint64_t offset, std::size_t size,
                                               const Fetch& fetch) const {
  if (memory() != nullptr) return memory() + offset;
  const std::optional<Bytes> bytes = fetch.read({file_.get(), offset, size});
  if (!bytes) return std::nullopt;
  return std::as_bytes(*bytes).data();
}

std::optional<Extent> RowStore::extent(std::uint64_t offset, std::size_t size) const {
  if (memory() != nullptr) return std::nullopt;
  return Extent{file_.get(), offset, size};
}

}  // namespace headrace::detail
