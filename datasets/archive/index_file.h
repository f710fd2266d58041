#pragma once

// A shard's saved index, in version 1 of its format.
//
// Numbers are unsigned and little-endian, and checksums are XXH3. A text is a 32-bit length and
// that many bytes. A span names some bytes of the shard by a 64-bit offset, a 32-bit size and a
// 64-bit checksum.
//
//   8      89 48 52 49 0D 0A 1A 0A
//   4      the version
//   8      the checksum of all that follows
//   8      the shard's size
//   span   up to 16 KiB before the end marker, and the marker's first block
//   8      the number of members
//
// The members follow in the shard's order:
//
//   text   the path, in the shard's own encoding
//   1      flags: 1 if the shard says that the path is UTF-8, and 2 for a hard link
//   8      the size of the contents
//   text   as much of their start as opening needs: a label, an array's header or a signature
//   span   the headers and that start, which gives the contents' place; a link has its original's
//   span   only for a hard link: its own headers

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "datasets/containers/tar_file.h"
#include "src/base/core/bytes.h"

namespace headrace::detail {

inline constexpr std::string_view index_extension = ".hrindex";

struct ShardIndex {
  std::uint64_t shard_bytes = 0;
  /// The end of the last member, and the end marker.
  TarSpan ending{};
  /// Their names are as stored, and their spans have checksums.
  std::vector<TarMember> members{};

  std::vector<std::uint8_t> serialise() const;

  /// Nothing if it is damaged, or of a later version.
  static std::optional<ShardIndex> parse(Bytes bytes);
};

/// The checksum of what a span of `shard` holds now.
std::uint64_t checksum_of(const TarSpan& span, const ByteSource& shard);

}  // namespace headrace::detail
