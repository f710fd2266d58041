#include "src/system/disk_cache/entry.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <random>

#include <fmt/format.h>
#include <sys/uio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "headrace/error.h"

namespace headrace::detail::disk_cache {
namespace {

constexpr std::size_t checksum_size = Entry::stored_page_size - Entry::page_size;
constexpr std::size_t pages_in_read = 16;

std::uint64_t pages_for(std::uint64_t size, std::size_t page_size) {
  return (size + page_size - 1) / page_size;
}

std::uint64_t checksum_of(const Entry& entry, std::uint64_t page,
                          std::span<const std::byte> bytes) {
  const std::array<std::uint64_t, 5> parts = {entry.key.high, entry.key.low, entry.size, page,
                                              XXH3_64bits(bytes.data(), bytes.size())};
  return XXH3_64bits(parts.data(), sizeof parts);
}

bool read_stored(const ByteSource& file, std::uint64_t offset, std::span<std::byte> buffer,
                 Waiting waiting) {
  try {
    if (waiting == Waiting::refused) return file.try_read(offset, buffer);
    file.read(offset, buffer);
    return true;
  } catch (const IoError&) {
    return false;
  }
}

}  // namespace

Digest Digest::of(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return {hash.high64, hash.low64};
}

Digest Digest::random() {
  std::random_device device;
  std::uniform_int_distribution<std::uint64_t> any;
  return {any(device), any(device)};
}

std::optional<Digest> Digest::from_name(std::string_view text) {
  if (text.size() != 32) return std::nullopt;
  Digest digest;
  std::from_chars(text.begin(), text.begin() + 16, digest.high, 16);
  std::from_chars(text.begin() + 16, text.end(), digest.low, 16);
  return digest.name() == text ? std::optional(digest) : std::nullopt;
}

std::string Digest::name() const {
  return fmt::format("{:016x}{:016x}", high, low);
}

std::uint64_t Entry::stored_size_of(std::uint64_t size) {
  return size + pages_for(size, page_size) * checksum_size;
}

std::optional<Entry> Entry::found_in(const ByteSource& file, Digest key, Waiting waiting) {
  if (file.size() <= checksum_size) return std::nullopt;
  const Entry entry{key, file.size() - pages_for(file.size(), stored_page_size) * checksum_size};
  std::array<std::byte, 1> first{};
  return entry.read(file, 0, first, waiting) ? std::optional(entry) : std::nullopt;
}

bool Entry::read(const ByteSource& file, std::uint64_t offset, std::span<std::byte> buffer,
                 Waiting waiting) const {
  if (file.size() != stored_size_of(size)) return false;
  // NOLINTNEXTLINE(*-member-init): clearing it would take longer than a small read.
  std::array<std::byte, pages_in_read * stored_page_size> space;
  while (!buffer.empty()) {
    std::uint64_t page = offset / page_size;
    const std::uint64_t end_page =
        std::min(pages_for(offset + buffer.size(), page_size), page + pages_in_read);
    const std::uint64_t stored_start = page * stored_page_size;
    const std::uint64_t stored_end = std::min(end_page * stored_page_size, file.size());
    std::span<std::byte> stored = std::span(space).first(stored_end - stored_start);
    if (!read_stored(file, stored_start, stored, waiting)) return false;
    for (; page < end_page; ++page) {
      const auto bytes = stored.first(std::min(stored.size(), stored_page_size) - checksum_size);
      const std::uint64_t checksum = checksum_of(*this, page, bytes);
      if (std::memcmp(&checksum, bytes.data() + bytes.size(), checksum_size) != 0) return false;
      const auto wanted = bytes.subspan(offset - page * page_size);
      const std::size_t count = std::min(wanted.size(), buffer.size());
      std::memcpy(buffer.data(), wanted.data(), count);
      offset += count;
      buffer = buffer.subspan(count);
      stored = stored.subspan(bytes.size() + checksum_size);
    }
  }
  return true;
}

bool Entry::write_block(int descriptor, std::uint64_t block,
                        std::span<const std::byte> bytes) const {
  std::array<std::uint64_t, pages_in_block> checksums{};
  std::array<iovec, 2 * pages_in_block> parts{};
  const std::uint64_t first_page = block * pages_in_block;
  const std::size_t pages = pages_for(bytes.size(), page_size);
  for (std::size_t page = 0; page < pages; ++page) {
    const auto rest = bytes.subspan(page * page_size);
    const auto own = rest.first(std::min(rest.size(), page_size));
    checksums[page] = checksum_of(*this, first_page + page, own);
    parts[2 * page] = {const_cast<std::byte*>(own.data()), own.size()};
    parts[2 * page + 1] = {&checksums[page], checksum_size};
  }
  // A short write sets no code of its own.
  errno = ENOSPC;
  const ssize_t written = pwritev(descriptor, parts.data(), static_cast<int>(2 * pages),
                                  static_cast<off_t>(first_page * stored_page_size));
  return written == static_cast<ssize_t>(stored_size_of(bytes.size()));
}

}  // namespace headrace::detail::disk_cache
