#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;

namespace headrace::detail {

/// Reads a file from its start, whether it is gzipped or not. Throws `IoError` or `DataError`.
class Inflater {
 public:
  explicit Inflater(const std::filesystem::path& path);

  const std::string& path() const { return path_; }

  /// Returns the bytes read, which are fewer than asked for only at the end.
  std::size_t read(std::span<std::byte> buffer);

  /// The most bytes that the file can give.
  std::uintmax_t most_bytes();

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// Deflate shrinks data at most this many times.
inline constexpr std::uint64_t greatest_deflation = 1032;

}  // namespace headrace::detail
