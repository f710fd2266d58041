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

  /// As `FileInfo::version`, when it was opened.
  virtual std::string version() const { return {}; }

  /// Fills all of `buffer` from `offset` on, however long that takes.
  virtual void read(std::uint64_t offset, std::span<std::byte> buffer) const = 0;

  /// Does the same if that needs no waiting; otherwise returns false.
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
/// throwing an `IoError`. Wrap `local_storage()` to add latency, faults or counters.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const = 0;

  /// Does the same if that needs no waiting; otherwise returns null.
  virtual std::unique_ptr<ByteSource> try_open(const std::filesystem::path& /*path*/) const {
    return nullptr;
  }

  /// Opens a file that is about to be read whole, such as a photograph. Where requests are slow,
  /// one can then bring both its size and its bytes.
  virtual std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const {
    return open(path);
  }

  /// Nothing if there is no such file or folder. By default it asks the local file system.
  virtual std::optional<FileInfo> describe(const std::filesystem::path& path) const;

  /// A folder's entries, in any order. By default it asks the local file system.
  virtual std::vector<FolderEntry> list(const std::filesystem::path& folder) const;
};

/// The file system. Its reads need no waiting while recent ones have needed none.
std::shared_ptr<const Storage> local_storage();

/// Within a call to a `Storage` or a `ByteSource`: signals that the result is no longer wanted.
/// Give up a long wait then, by throwing `Cancelled`.
std::stop_token current_stop_token();

}  // namespace headrace
