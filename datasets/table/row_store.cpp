#include "datasets/table/row_store.h"

#include <algorithm>
#include <cstdlib>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "datasets/common/columns.h"
#include "headrace/literals.h"

namespace headrace::detail {
namespace {

/// TMPDIR, or else /tmp unless that is itself in memory.
std::filesystem::path folder_for_rows() {
  const char* chosen = secure_getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  struct statfs system {};
  const bool is_memory = statfs("/tmp", &system) == 0 && system.f_type == TMPFS_MAGIC;
  return is_memory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

RowStore::RowStore(std::uint64_t size, const TableOptions& options, std::string path)
    : path_(std::move(path)) {
  if (size <= (options.memory_limit == 0 ? 256_MiB : options.memory_limit)) {
    memory_.resize(size);
    return;
  }
  folder_ = folder_for_rows();
  std::string name = folder_ / "headrace-rows-XXXXXX";
  writer_.emplace(mkostemp(name.data(), O_CLOEXEC));
  if (writer_->get() < 0) fail_to_write();
  // Without a name, the file goes when the process does, however that ends.
  const std::unique_ptr<const char, int (*)(const char*)> remover(name.c_str(), unlink);
  file_ = local_storage()->open(name);
}

void RowStore::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (is_in_memory()) {
    std::ranges::copy(bytes, memory_.data() + offset);
    return;
  }
  while (!bytes.empty()) {
    const ssize_t count = pwrite(writer_->get(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_write();
    offset += count;
    bytes = bytes.subspan(count);
  }
}

std::optional<const std::byte*> RowStore::read(std::uint64_t offset, std::size_t size,
                                               const Fetch& fetch) const {
  if (is_in_memory()) return memory_.data() + offset;
  const std::optional<Bytes> bytes = fetch.read({file_.get(), offset, size});
  if (!bytes) return std::nullopt;
  return std::as_bytes(*bytes).data();
}

std::optional<Extent> RowStore::extent(std::uint64_t offset, std::size_t size) const {
  return is_in_memory() ? std::nullopt : std::optional(Extent{file_.get(), offset, size});
}

void RowStore::fail_to_write() const {
  const int code = errno;
  fail<IoError>("{}: cannot keep its parsed rows in {}: {}; set TMPDIR to another folder", path_,
                folder_.native(), std::generic_category().message(code));
}

}  // namespace headrace::detail
