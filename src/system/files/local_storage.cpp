#include <atomic>
#include <cerrno>
#include <chrono>
#include <system_error>

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "headrace/storage.h"
#include "src/base/core/current.h"
#include "src/system/files/file_watch.h"
#include "src/system/files/waiting.h"

namespace headrace {
namespace {

using detail::Current;
using detail::Descriptor;
using detail::fail;
using detail::fail_system;
using detail::FileWatch;
using detail::LastingIoError;
using detail::OpenFile;

/// Without O_NONBLOCK, opening a named pipe would wait for a writer.
constexpr int open_flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;

/// Reads with `pread`, not a mapping, which would hide its stalls and raise SIGBUS if cut short.
class LocalFile final : public ByteSource {
 public:
  LocalFile(Descriptor file, std::string path)
      : file_(std::make_shared<const OpenFile>(std::move(file), std::move(path))),
        // A file that is opened for one example is read at once, and an empty one is yet to be
        // filled by whoever opened it. Neither has earlier contents to be mixed with.
        is_watched_(Current<FileWatch>::get() == nullptr && file_->stamp.size > 0) {}

  const OpenFile& opened() const { return *file_; }
  std::uint64_t size() const override { return file_->stamp.size; }
  std::string version() const override { return file_->stamp.version(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    while (!buffer.empty()) {
      const ssize_t count = pread(descriptor(), buffer.data(), buffer.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_system(file_->path, "cannot read");
      note_read();
      if (count == 0)
        fail<LastingIoError>("{}: cannot read: it ends before byte {}", file_->path, offset + 1);
      offset += count;
      buffer = buffer.subspan(count);
    }
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    if (!in_memory_.load(std::memory_order_relaxed)) {
      const iovec part{buffer.data(), buffer.size()};
      const ssize_t count = preadv2(descriptor(), &part, 1, offset, RWF_NOWAIT);
      if (count == std::ssize(buffer)) {
        note_read();
        return true;
      }
      if (count >= 0 || errno != EOPNOTSUPP) {
        ++detail::page_cache_misses();
        return false;
      }
      // tmpfs never waits, but has no way to say so.
      struct statfs system {};
      if (fstatfs(descriptor(), &system) != 0 || system.f_type != TMPFS_MAGIC) return false;
      in_memory_.store(true, std::memory_order_relaxed);
    }
    read(offset, buffer);
    return true;
  }

 private:
  int descriptor() const { return file_->descriptor.get(); }

  void note_read() const {
    FileWatch* watch = is_watched_ ? Current<FileWatch>::get() : nullptr;
    if (watch != nullptr) watch->note_read(file_);
  }

  std::shared_ptr<const OpenFile> file_;
  bool is_watched_;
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

class StorageWithoutLaterWrites final : public Storage {
 public:
  explicit StorageWithoutLaterWrites(std::shared_ptr<const Storage> storage)
      : storage_(std::move(storage)) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    return checked(storage_->open(path));
  }

  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    return checked(storage_->try_open(path));
  }

 private:
  std::unique_ptr<ByteSource> checked(std::unique_ptr<ByteSource> file) const {
    const auto* local = dynamic_cast<const LocalFile*>(file.get());
    if (local != nullptr && local->opened().written_at > made_at_) {
      detail::fail_as_changed(local->opened().path);
    }
    return file;
  }

  std::shared_ptr<const Storage> storage_;
  std::chrono::system_clock::time_point made_at_ = std::chrono::system_clock::now();
};

}  // namespace

std::shared_ptr<const Storage> detail::refusing_later_writes(
    std::shared_ptr<const Storage> storage) {
  return std::make_shared<StorageWithoutLaterWrites>(std::move(storage));
}

std::optional<detail::FileStamp> detail::stamp_of(const ByteSource& file) {
  const auto* local = dynamic_cast<const LocalFile*>(&file);
  return local != nullptr ? std::optional(local->opened().stamp) : std::nullopt;
}

std::shared_ptr<const Storage> local_storage() {
  return std::make_shared<LocalStorage>();
}

}  // namespace headrace
