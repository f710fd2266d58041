#include "datasets/text/text_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

constexpr std::size_t piece_bytes = 64_KiB;

/// What stands for half of a UTF-16 pair that lacks the other.
constexpr char32_t replacement_letter = 0xFFFD;

}  // namespace

TextFile::TextFile(const std::filesystem::path& path) : file_(path) {}

bool TextFile::read(std::string& text) {
  std::string piece(piece_bytes, '\0');
  piece.resize(file_.read(std::as_writable_bytes(std::span(piece))));
  std::string_view bytes = piece;
  if (encoding_ == Encoding::unknown) encoding_ = detect_encoding(bytes);
  if (encoding_ == Encoding::bytes) {
    text += bytes;
    return !piece.empty();
  }
  if (piece.empty() && high_surrogate_ != 0) {
    fail<DataError>("{}: it is cut off within a UTF-16 character", path());
  }
  append_utf16(bytes, text);
  return !piece.empty();
}

TextFile::Encoding TextFile::detect_encoding(std::string_view& start) {
  static constexpr std::array<std::pair<std::string_view, Encoding>, 3> marks = {
      {{"\xEF\xBB\xBF", Encoding::bytes},
       {"\xFF\xFE", Encoding::utf16_little},
       {"\xFE\xFF", Encoding::utf16_big}}};
  for (const auto& [mark, encoding] : marks) {
    if (!start.starts_with(mark)) continue;
    start.remove_prefix(mark.size());
    return encoding;
  }
  // Without a mark, UTF-16 shows by the zero byte in each digit, comma and Latin letter.
  std::array<std::size_t, 2> zeros{};
  const std::size_t sample = std::min<std::size_t>(start.size(), 1024);
  for (std::size_t i = 0; i < sample; ++i) zeros[i % 2] += start[i] == '\0' ? 1 : 0;
  if (zeros[1] > sample / 8 + 8 * zeros[0]) return Encoding::utf16_little;
  if (zeros[0] > sample / 8 + 8 * zeros[1]) return Encoding::utf16_big;
  return Encoding::bytes;
}

void TextFile::append_utf16(std::string_view bytes, std::string& text) {
  const std::size_t high_byte = encoding_ == Encoding::utf16_little ? 1 : 0;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const char32_t unit = static_cast<unsigned char>(bytes[high_byte]) << 8 |
                          static_cast<unsigned char>(bytes[1 - high_byte]);
    const bool is_high = (unit & 0xFC00) == 0xD800;
    const bool is_low = (unit & 0xFC00) == 0xDC00;
    const char32_t high = std::exchange(high_surrogate_, is_high ? unit : 0);
    if (high != 0 && is_low) {
      append_utf8(text, 0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF)));
      continue;
    }
    if (high != 0 || is_low) append_utf8(text, replacement_letter);
    if (!is_high && !is_low) append_utf8(text, unit);
  }
  // Only the last piece can be odd, and the next read then reports half a character.
  if (!bytes.empty()) high_surrogate_ = 0xD800;
}

bool is_text_file(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!is_regular_file(path, unknown)) return false;
  std::string start;
  TextFile(path).read(start);
  const auto is_control = [](unsigned char unit) { return unit < ' ' && std::isspace(unit) == 0; };
  // A tenth of random bytes are control codes. A few in a text get an error with their line.
  return std::ranges::count_if(start, is_control) <= 2 + std::ssize(start) / 50;
}

}  // namespace headrace::detail
