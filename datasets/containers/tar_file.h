#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/storage.h"
#include "src/base/core/function_ref.h"

namespace headrace::detail {

inline constexpr std::size_t tar_block_bytes = 512;

/// Some bytes of an archive.
struct TarSpan {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  /// Only in a saved index.
  std::uint64_t checksum = 0;

  std::uint64_t end() const { return offset + size; }
};

/// A file in a tar archive.
struct TarMember {
  /// The path that unpacking would give it.
  std::string name{};
  /// Where its contents lie.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  /// As much of its contents as has been kept.
  std::string start{};
  /// The headers before its contents, with `start`. A hard link has its original's.
  TarSpan headers{};
  /// A hard link's own; otherwise empty.
  TarSpan link_headers{};
  /// Whether the archive says that the name is UTF-8.
  bool is_declared = false;
  /// Whether all this comes from a saved index, and so may be stale.
  bool is_from_index = false;
};

struct TarContents {
  /// The files that are not hidden, in their order, with their names as stored.
  std::vector<TarMember> members{};
  /// Where the last end marker starts.
  std::uint64_t end = 0;
};

/// Whether a file's first bytes are a tar header, even a damaged or cut-off one.
bool starts_as_tar(std::string_view start);

/// Reads every header of a ustar, GNU or pax archive, each with a read of its own. `on_member` is
/// called as each file is found, and may keep its start. Throws `DataError`.
TarContents scan_tar(const ByteSource& file, std::string_view path,
                     FunctionRef<void(TarMember&)> on_member);

/// Turns the members' names into UTF-8, and returns their encoding; empty if they are all ASCII.
std::string convert_tar_names(std::vector<TarMember>& members, std::string_view path,
                              const std::string& encoding);

/// Scans an archive whose reads cost little, and converts its members' names.
std::vector<TarMember> read_tar_members(const ByteSource& file, std::string_view path,
                                        const std::string& encoding = {},
                                        std::string* found_encoding = nullptr);

}  // namespace headrace::detail
