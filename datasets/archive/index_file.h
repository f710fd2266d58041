#pragma once

// A shard's saved index. docs/shard-index.md is the specification.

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

/// Of what a span of `shard` holds now.
std::uint64_t checksum_of(const TarSpan& span, const ByteSource& shard);

}  // namespace headrace::detail
