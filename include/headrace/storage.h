#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace headrace {

/// An open file. Several threads call it at once; it reports a failure by throwing an `IoError`.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual std::uint64_t size() const = 0;

  /// The file's `FileInfo::version` when it was opened.
  virtual std::string version() const { return {}; }

  /// Fills all of `buffer` from `offset` on, however long that takes.
  virtual void read(std::uint64_t offset, std::span<std::byte> buffer) const = 0;

  /// Fills `buffer` as `read` does if that needs no waiting, and otherwise returns false. A loader
  /// then leaves the read to its pool of reading threads, so that no worker waits.
  virtual bool try_read(std::uint64_t /*offset*/, std::span<std::byte> /*buffer*/) const {
    return false;
  }
};

struct FileInfo {
  /// `other` is for what cannot be read as a file, such as a pipe.
  enum class Kind { file, folder, other };

  Kind kind = Kind::file;
  std::uint64_t size = 0;
  /// Any text that differs after the file is written to, such as an ETag; empty if there is none.
  std::string version{};
};

struct FolderEntry {
  std::string name{};
  bool is_folder = false;
  /// As `FileInfo::version`, if the listing gives it at no cost.
  std::string version{};
};

/// Where a data set's bytes come from. Several threads call it at once, and it reports a failure by
/// throwing an `IoError`. Wrap `local_storage()` to add latency, faults or counters. `on_error`
/// never skips an `IoError` from a storage of your own.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const = 0;

  /// Opens the file if that needs no waiting, and otherwise returns null.
  virtual std::unique_ptr<ByteSource> try_open(const std::filesystem::path& /*path*/) const {
    return nullptr;
  }

  /// Opens a file that is about to be read whole, such as a photograph. Where requests are slow,
  /// one can then bring both its size and its bytes.
  virtual std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const {
    return open(path);
  }

  /// Says what is at `path`, or gives nothing if there is no such file or folder. By default it
  /// asks the local file system.
  virtual std::optional<FileInfo> describe(const std::filesystem::path& path) const;

  /// A folder's entries, in any order. By default it asks the local file system.
  virtual std::vector<FolderEntry> list(const std::filesystem::path& folder) const;
};

/// The file system. A read needs no waiting if the kernel says that it is in the page cache. Where
/// the kernel cannot say, as on FUSE, NFS and overlayfs, and for opening a file, it needs none
/// while recent ones have been quick.
///
/// `EIO` and `ESTALE` are retried for 10 seconds or more, and a file whose handle has gone stale is
/// opened anew. `EAGAIN`, which a file under a Samba lease gives, is retried for a minute.
std::shared_ptr<const Storage> local_storage();

/// Within a call to a `Storage` or a `ByteSource`: signals that the result is no longer wanted.
/// Give up a long wait then, by throwing `Cancelled`.
std::stop_token current_stop_token();

}  // namespace headrace
