#include "src/base/text/escape.h"

#include <bit>

#include <fmt/core.h>

namespace headrace::detail {
namespace {

struct Character {
  char32_t code;
  std::size_t bytes;
};

constexpr char32_t replacement = 0xFFFD;

/// The first character of `text`; a byte that begins none gives the replacement character.
Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {replacement, 1};
  char32_t code = lead & 0x7F >> bytes;
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {replacement, 1};
    code = code << 6 | (next & 0x3F);
  }
  const char32_t least = bytes == 2 ? 0x80 : bytes == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  if (code < least || code > 0x10FFFF || is_surrogate) return {replacement, 1};
  return {code, bytes};
}

bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0);
}

/// `substitute` gives what stands for a character, or nothing to keep it.
std::string escape(std::string_view text, std::string (*substitute)(char32_t)) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    const std::string escaped = code == replacement ? "\uFFFD" : substitute(code);
    result += escaped.empty() ? text.substr(0, bytes) : escaped;
    text.remove_prefix(bytes);
  }
  return result;
}

std::string spell_control(char32_t code) {
  return is_control(code) ? fmt::format("\\x{:02x}", static_cast<int>(code)) : "";
}

}  // namespace

std::string printable_text(std::string_view text) {
  return escape(text, spell_control);
}

std::string html_text(std::string_view text) {
  return escape(text, [](char32_t code) {
    const bool is_markup = std::u32string_view(U"<>&\"'").find(code) != std::u32string_view::npos;
    return is_markup ? fmt::format("&#{};", static_cast<int>(code)) : spell_control(code);
  });
}

std::string json_text(std::string_view text) {
  const auto substitute = [](char32_t code) {
    const bool is_special = is_control(code) || code == '"' || code == '\\';
    return is_special ? fmt::format("\\u{:04x}", static_cast<int>(code)) : "";
  };
  return '"' + escape(text, substitute) + '"';
}

}  // namespace headrace::detail
