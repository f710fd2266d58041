#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace headrace {

/// An open file. Several threads call it at once; it reports a failure by throwing an `IoError`.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual std::uint64_t size() const = 0;

  /// Fills all of `buffer` from `offset` on, however long that takes.
  virtual void read(std::uint64_t offset, std::span<std::byte> buffer) const = 0;

  /// Does the same if that needs no waiting; otherwise returns false.
  virtual bool try_read(std::uint64_t /*offset*/, std::span<std::byte> /*buffer*/) const {
    return false;
  }
};

/// Where a data set's bytes come from. Wrap `local_storage()` to add latency, faults or counters.
/// Folders are always listed on the local file system.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const = 0;

  /// Does the same if that needs no waiting; otherwise returns null.
  virtual std::unique_ptr<ByteSource> try_open(const std::filesystem::path& /*path*/) const {
    return nullptr;
  }
};

/// The file system. What is in the kernel's caches needs no waiting.
std::shared_ptr<const Storage> local_storage();

}  // namespace headrace
