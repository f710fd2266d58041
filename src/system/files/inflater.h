#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "headrace/storage.h"

struct z_stream_s;

namespace headrace::detail {

/// Reads a file from its start, whether it is gzipped or not. It asks for 64 KiB first, and then
/// for ever larger pieces, so that a look costs little and a long file few requests. Throws
/// `IoError` or `DataError`.
class Inflater {
 public:
  /// `path` names the file in errors.
  Inflater(std::shared_ptr<const ByteSource> file, std::string path);

  const std::string& path() const { return path_; }

  /// Returns the bytes read, which are fewer than asked for only at the end.
  std::size_t read(std::span<std::byte> buffer);

  /// The most bytes that the file can give.
  std::uintmax_t most_bytes() const;

 private:
  /// Reads the next piece, unless `count` bytes are at hand. False if the file has too few.
  bool have_input(std::size_t count);
  bool is_at_gzip_member();
  std::size_t copy_some(std::span<std::byte> buffer);
  std::size_t inflate_some(std::span<std::byte> buffer);

  std::shared_ptr<const ByteSource> file_;
  std::string path_;
  std::uint64_t offset_ = 0;
  std::vector<std::byte> piece_;
  /// What is left of `piece_`.
  std::span<std::byte> input_;
  /// Null unless the file is gzipped.
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  bool has_ended_ = false;
};

/// Deflate shrinks data at most this many times.
inline constexpr std::uint64_t greatest_deflation = 1032;

}  // namespace headrace::detail
