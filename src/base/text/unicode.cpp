#include "src/base/text/unicode.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

const utf8proc_uint8_t* units_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char unit) { return unit < 0x80; });
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(units_of(text), std::ssize(text), &letter);
    if (length <= 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

/// Text that is not UTF-8 stays as it is.
std::string normalised(std::string_view text, int options) {
  if (text.empty()) return {};
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(units_of(text), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return length < 0 ? std::string(text) : std::string(result, result + length);
}

}  // namespace

bool is_one_letter(std::string_view text) {
  const auto continues_letter = [](unsigned char unit) { return (unit & 0xC0) == 0x80; };
  return std::ssize(text) - std::ranges::count_if(text, continues_letter) < 2;
}

void append_utf8(std::string& text, char32_t letter) {
  std::array<utf8proc_uint8_t, 4> units{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(letter), units.data());
  text.append(reinterpret_cast<const char*>(units.data()), length);
}

void make_utf8(std::string& text) {
  // Where Latin-1 has control codes.
  static constexpr std::u32string_view from_0x80 =
      U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
  static_assert(from_0x80.size() == 32);
  if (is_ascii(text) || is_utf8(text)) return;
  std::string converted;
  for (const unsigned char unit : text) {
    append_utf8(converted, unit >= 0x80 && unit < 0xA0 ? from_0x80[unit - 0x80] : unit);
  }
  text = std::move(converted);
}

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : normalised(text, 0);
}

std::string folded(std::string_view text) {
  if (is_ascii(text)) return lower_case(text);
  return normalised(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}

}  // namespace headrace::detail
