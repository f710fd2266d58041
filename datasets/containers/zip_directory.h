#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/storage.h"

namespace headrace::detail {

/// The fixed part of the header before each entry's data.
inline constexpr std::uint64_t zip_local_header_bytes = 30;

/// A file in a ZIP archive.
struct ZipEntry {
  static constexpr std::uint16_t stored = 0;
  static constexpr std::uint16_t deflated = 8;

  /// The path that unpacking would give it.
  std::string name{};
  /// Bytes of the archive that hold at least its own header and its data.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  /// The CRC-32 of the name as it is stored.
  std::uint32_t name_crc = 0;
  std::uint16_t method = stored;
  bool is_encrypted = false;
  /// Whether the archive says that the name is UTF-8.
  bool is_declared = false;
};

[[noreturn]] void refuse_split_zip(std::string_view path);

struct ZipDirectory {
  /// The files, in the order of their data.
  std::vector<ZipEntry> entries{};
  /// The encoding of the names that are not declared as UTF-8; empty if those are all ASCII.
  std::string encoding{};
};

/// It reads ZIP64 too. An empty `encoding` is found from the names. Throws `DataError`.
ZipDirectory read_zip_directory(const ByteSource& file, std::string_view path,
                                const std::string& encoding);

}  // namespace headrace::detail
