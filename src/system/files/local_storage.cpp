#include <atomic>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "headrace/storage.h"
#include "src/system/files/descriptor.h"
#include "src/system/files/waiting.h"

namespace headrace {
namespace {

using detail::Descriptor;
using detail::fail;
using detail::fail_system;
using detail::LastingIoError;

/// Without O_NONBLOCK, opening a named pipe would wait for a writer.
constexpr int open_flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;

/// Reads with `pread`, not a mapping, which would hide its stalls and raise SIGBUS if cut short.
class LocalFile final : public ByteSource {
 public:
  LocalFile(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {
    struct stat status {};
    if (fstat(file_.get(), &status) != 0) fail_system(path_, "cannot open");
    if (!S_ISREG(status.st_mode)) fail<LastingIoError>("{}: cannot open: it is not a file", path_);
    size_ = status.st_size;
  }

  std::uint64_t size() const override { return size_; }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    while (!buffer.empty()) {
      const ssize_t count = pread(file_.get(), buffer.data(), buffer.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_system(path_, "cannot read");
      if (count == 0)
        fail<LastingIoError>("{}: cannot read: it ends before byte {}", path_, offset + 1);
      offset += count;
      buffer = buffer.subspan(count);
    }
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    if (!in_memory_.load(std::memory_order_relaxed)) {
      const iovec part{buffer.data(), buffer.size()};
      const ssize_t count = preadv2(file_.get(), &part, 1, offset, RWF_NOWAIT);
      if (count == std::ssize(buffer)) return true;
      if (count >= 0 || errno != EOPNOTSUPP) {
        ++detail::page_cache_misses();
        return false;
      }
      // tmpfs never waits, but has no way to say so.
      struct statfs system {};
      if (fstatfs(file_.get(), &system) != 0 || system.f_type != TMPFS_MAGIC) return false;
      in_memory_.store(true, std::memory_order_relaxed);
    }
    read(offset, buffer);
    return true;
  }

 private:
  Descriptor file_;
  std::string path_;
  std::uint64_t size_ = 0;
  mutable std::atomic<bool> in_memory_ = false;
};

class LocalStorage final : public Storage {
 public:
  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    Descriptor file(::open(path.c_str(), open_flags));
    if (file.get() < 0) fail_system(path.native(), "cannot open");
    return std::make_unique<LocalFile>(std::move(file), path.native());
  }

  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    // Any failure, an older kernel's included, leaves the file to `open`, which explains it.
    open_how how{.flags = open_flags, .mode = 0, .resolve = RESOLVE_CACHED};
    Descriptor file(
        static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
    if (file.get() < 0) return nullptr;
    return std::make_unique<LocalFile>(std::move(file), path.native());
  }
};

}  // namespace

std::shared_ptr<const Storage> local_storage() {
  return std::make_shared<LocalStorage>();
}

}  // namespace headrace
