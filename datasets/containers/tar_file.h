#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/storage.h"

namespace headrace::detail {

inline constexpr std::size_t tar_block_bytes = 512;

/// A file in a tar archive.
struct TarMember {
  /// As `member_path` gives it.
  std::string name{};
  /// Where its contents lie.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Whether a file's first bytes are a tar header, even a damaged or cut-off one.
bool starts_as_tar(std::string_view start);

/// Reads every header of a ustar, GNU or pax archive, and returns the files that are not hidden, in
/// their order. `encoding` and `found_encoding` are what `convert_member_names` takes and returns.
/// Throws `DataError`.
std::vector<TarMember> read_tar_members(const ByteSource& file, std::string_view path,
                                        const std::string& encoding = {},
                                        std::string* found_encoding = nullptr);

}  // namespace headrace::detail
