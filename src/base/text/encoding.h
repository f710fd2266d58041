#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace headrace::detail {

/// What uchardet calls the encoding of the lines that are not ASCII, or nothing if it cannot tell.
std::string name_encoding(std::string_view bytes);

/// Turns bytes into UTF-8, with iconv.
class TextConverter {
 public:
  /// An `encoding` that iconv lacks is a `UsageError`, and an empty one a `DataError`. Both name
  /// the file at `path`.
  TextConverter(const std::string& encoding, std::string_view path);

  /// Appends to `text`, and leaves in `bytes` only a last character that is not whole. False at
  /// bytes that the encoding does not have.
  bool convert(std::string_view& bytes, std::string& text);

 private:
  std::unique_ptr<void, int (*)(void*)> state_;
};

/// Throws a `DataError` for bytes that `encoding` lacks, which follow the text `before`.
[[noreturn]] void refuse_encoding(std::string_view path, std::string_view encoding,
                                  std::string_view before);

}  // namespace headrace::detail
