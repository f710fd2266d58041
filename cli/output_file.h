#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string_view>

namespace headrace::cli {

/// With the folders above it. Throws `IoError`.
void make_folder(const std::filesystem::path& folder);

/// A file that takes its name only on `commit`, so a failed run leaves an earlier one as it was.
/// A device, a pipe or a link is written to directly. Every failure is an `IoError`.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// Goes back to the start, to write over what is there.
  void rewind();

  /// Ends the writing. It is apart from `commit` so that a set of files can all be safe first.
  void close();
  /// Closes it, if that is still to do, and gives it its name.
  void commit();

 private:
  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path partial_;
  std::FILE* file_;
};

}  // namespace headrace::cli
