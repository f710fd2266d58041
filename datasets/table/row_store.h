#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "headrace/datasets.h"
#include "src/stream/reader.h"
#include "src/system/files/descriptor.h"

namespace headrace::detail {

/// The parsed rows of a text file: in memory, or else in a temporary file without a name. Once they
/// are written, any threads may read them.
class RowStore {
 public:
  /// For `size` bytes of the file at `path`, which is named in errors. Throws `IoError`.
  RowStore(std::uint64_t size, const TableOptions& options, std::string path);

  bool is_in_memory() const { return file_ == nullptr; }

  /// Throws `IoError`.
  void write(std::uint64_t offset, std::span<const std::byte> bytes);

  /// The bytes last as long as the store and the example's scratch memory do.
  std::optional<const std::byte*> read(std::uint64_t offset, std::size_t size,
                                       const Fetch& fetch) const;

  /// Nothing for rows in memory.
  std::optional<Extent> extent(std::uint64_t offset, std::size_t size) const;

 private:
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  std::vector<std::byte> memory_;
  std::filesystem::path folder_;
  std::optional<Descriptor> writer_;
  std::unique_ptr<ByteSource> file_;
};

}  // namespace headrace::detail
