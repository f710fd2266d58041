#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <variant>

#include "headrace/schema.h"
#include "headrace/storage.h"
#include "src/memory/scratch.h"

namespace headrace::detail {

/// An array of the source's type, in memory that outlives the example.
struct ArrayRecord {
  const std::byte* data = nullptr;
  std::span<const std::int64_t> shape;
};

/// The bytes of an image file.
struct EncodedImage {
  std::span<const std::uint8_t> bytes;
};

/// One source of one example, as stored.
using Record = std::variant<ArrayRecord, EncodedImage>;

/// Thrown when a fetch that may not wait would have to. The example then goes to the read pool.
/// It never leaves the loader.
struct WouldBlock {};

/// What a reader does its I/O through, so that one piece of code serves both pools.
class Fetch {
 public:
  enum class Waiting { allowed, refused };

  Fetch(Scratch& scratch, Waiting waiting) : scratch_(&scratch), waiting_(waiting) {}

  /// Where records go.
  Scratch& scratch() const { return *scratch_; }

  /// These two may throw `WouldBlock`.
  std::unique_ptr<ByteSource> open(const Storage& storage, const std::filesystem::path& path) const;
  void read(const ByteSource& file, std::uint64_t offset, std::span<std::uint8_t> buffer) const;

 private:
  Scratch* scratch_;
  Waiting waiting_;
};

/// What stands behind a `Dataset`. It is immutable, and any threads may call it.
class Reader {
 public:
  Reader(std::size_t size, Schema schema) : size_(size), schema_(std::move(schema)) {}
  virtual ~Reader() = default;

  std::size_t size() const { return size_; }
  const Schema& schema() const { return schema_; }

  virtual std::string key(std::size_t index) const = 0;

  /// Names an example in errors, well enough to find it: its whole path, or its file and row.
  virtual std::string origin(std::size_t index) const = 0;

  /// Gets one source of one example, with as little computing as it can.
  virtual Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const = 0;

 private:
  std::size_t size_;
  Schema schema_;
};

}  // namespace headrace::detail
