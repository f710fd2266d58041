#pragma once

// An entry is a sparse file with what is kept of one version of one file. Each 4 KiB page of it
// ends in a checksum of its bytes, its place, and the entry's key and size. So a page vouches for
// itself: a hole, a torn write, a flipped bit and a page from elsewhere all read as missing, and
// nothing has to be written in order or synchronised.

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "headrace/storage.h"

namespace headrace::detail::disk_cache {

struct Digest {
  static Digest of(std::string_view text);
  static Digest random();

  /// Nothing unless `text` is what `name` gives.
  static std::optional<Digest> from_name(std::string_view text);

  /// 32 hexadecimal digits.
  std::string name() const;

  std::uint64_t high = 0;
  std::uint64_t low = 0;

  bool operator==(const Digest&) const = default;
};

enum class Waiting { allowed, refused };

/// Offsets and sizes are those of the original file, unless they are called stored.
struct Entry {
  static constexpr std::size_t stored_page_size = 4096;
  static constexpr std::size_t page_size = stored_page_size - sizeof(std::uint64_t);
  /// What is fetched and written at once.
  static constexpr std::size_t pages_in_block = 64;
  static constexpr std::size_t block_size = pages_in_block * page_size;

  static std::uint64_t stored_size_of(std::uint64_t size);

  /// The entry that `file` holds, if its first page is there to vouch for its size.
  static std::optional<Entry> found_in(const ByteSource& file, Digest key, Waiting waiting);

  /// Where a block starts, or for one past the last, the size.
  std::uint64_t start_of(std::uint64_t block) const { return std::min(block * block_size, size); }

  /// False if any of those bytes are not in `file`, or cannot be had. Only cancelling throws.
  bool read(const ByteSource& file, std::uint64_t offset, std::span<std::byte> buffer,
            Waiting waiting) const;

  /// False, with `errno` set, if the block could not be written whole.
  bool write_block(int descriptor, std::uint64_t block, std::span<const std::byte> bytes) const;

  Digest key{};
  std::uint64_t size = 0;
};

}  // namespace headrace::detail::disk_cache
