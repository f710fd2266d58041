#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "src/system/files/inflater.h"

namespace headrace::detail {

/// Reads a text file, gzipped or not, a piece at a time. A byte-order mark is dropped and UTF-16
/// becomes UTF-8; other bytes pass unchanged, for `make_utf8`. Throws `IoError` or `DataError`.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);

  const std::string& path() const { return file_.path(); }

  /// Appends the next piece. False once the file has ended.
  bool read(std::string& text);

 private:
  enum class Encoding { unknown, bytes, utf16_little, utf16_big };

  /// Also removes the byte-order mark.
  static Encoding detect_encoding(std::string_view& start);
  void append_utf16(std::string_view bytes, std::string& text);

  Inflater file_;
  Encoding encoding_ = Encoding::unknown;
  /// The first half of a UTF-16 pair, which may end a piece.
  char32_t high_surrogate_ = 0;
};

/// Whether a regular file starts as text does, or is empty.
bool is_text_file(const std::filesystem::path& path);

}  // namespace headrace::detail
