#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "datasets/text/spool.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// The parsed rows of a text file. Once they are all appended, any threads may read them.
class RowStore {
 public:
  /// For `size` bytes of the file at `path`, of which most rows take up to `row_bytes`. The limit
  /// is as `TableOptions` has it. Throws `IoError`.
  RowStore(std::uint64_t size, std::uint64_t row_bytes, std::size_t memory_limit, std::string path);

  /// Null for rows in a temporary file.
  const std::byte* memory() const { return spool_->memory(); }

  /// The bytes appended so far.
  std::uint64_t size() const { return spool_->size(); }

  /// Throws `IoError`, or `DataError` if they exceed the size, since the file has changed then.
  void append(std::span<const std::byte> bytes);

  /// Throws the same `DataError` if any bytes are lacking.
  void expect_whole() const;

  /// The bytes last as long as the store and the example's scratch memory do.
  std::optional<const std::byte*> read(std::uint64_t offset, std::size_t size,
                                       const Fetch& fetch) const;

  /// Asks the processor for bytes in memory.
  void prefetch(std::uint64_t offset) const {
    if (memory() != nullptr) __builtin_prefetch(memory() + offset);
  }

  /// Nothing for rows in memory.
  std::optional<Extent> extent(std::uint64_t offset, std::size_t size) const;

 private:
  std::string path_;
  std::uint64_t whole_size_;
  std::shared_ptr<Spool> spool_;
  std::shared_ptr<const ByteSource> file_;
};

}  // namespace headrace::detail
