#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/datasets.h"
#include "src/base/text/encoding.h"
#include "src/system/files/inflater.h"

namespace headrace::detail {

/// Reads a text file, gzipped or not, a piece at a time, as UTF-8 without a byte-order mark. Throws
/// `IoError` or `DataError`, or `UsageError` for an unknown encoding.
class TextFile {
 public:
  /// Without an `encoding`, it is named from the first mebibyte that is not all ASCII.
  TextFile(std::shared_ptr<const ByteSource> file, std::string path, std::string encoding);

  /// For one pass, with the options' storage and encoding.
  TextFile(const std::filesystem::path& path, const OpenOptions& options);

  const std::string& path() const { return file_.path(); }

  /// The encoding of what has been read. "ASCII" may yet turn into another.
  std::string encoding() const { return converter_ ? encoding_ : "ASCII"; }

  /// Appends the next piece. False once the file has ended.
  bool read(std::string& text);

 private:
  Inflater file_;
  std::string encoding_;
  std::optional<TextConverter> converter_;
  /// The start of a character that the last piece cut in two.
  std::string bytes_;
  bool has_begun_ = false;
};

/// All of a file of up to 16 MiB, such as holds one image's annotations.
std::string read_short_text(const std::filesystem::path& path, const OpenOptions& options);

/// A text's lines, which end in LF, CRLF or CR, without the spaces around each.
std::vector<std::string_view> lines_of(std::string_view text);

/// Whether a regular file starts as text does, or is empty. Only UTF-16 and UTF-32 without a
/// byte-order mark need the options' `encoding` for that.
bool is_text_file(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
