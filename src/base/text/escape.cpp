#include "src/base/text/escape.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include "headrace/error.h"

namespace headrace {
namespace {

struct Character {
  char32_t code;
  std::size_t bytes;
};

constexpr char32_t replacement = 0xFFFD;

/// The first character of `text`; a byte that begins none gives the replacement character.
Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t bytes = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  if (bytes < 1) return {replacement, 1};
  return {static_cast<char32_t>(code), static_cast<std::size_t>(bytes)};
}

bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0);
}

/// Whether a character breaks a line, or changes the direction of those after it.
bool moves_text(char32_t code) {
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

/// `substitute` gives what stands for a character, from its code and its bytes, or nothing to keep
/// it.
std::string escape(std::string_view text, std::string (*substitute)(char32_t, std::string_view)) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    const std::string escaped = substitute(code, text.substr(0, bytes));
    result += escaped.empty() ? text.substr(0, bytes) : escaped;
    text.remove_prefix(bytes);
  }
  return result;
}

std::string spell_unprintable(char32_t code, std::string_view bytes) {
  if (bytes.size() == 1 && (code == replacement || is_control(code))) {
    return fmt::format("\\x{:02x}", bytes[0] & 0xFF);
  }
  const bool is_unprintable = is_control(code) || moves_text(code);
  return is_unprintable ? fmt::format("\\u{:04x}", static_cast<int>(code)) : "";
}

/// Where the two indented lines start with which `CallText::fail_at` ends a message, or its size.
std::size_t start_of_excerpt(std::string_view message) {
  const std::size_t caret = message.rfind("\n  ");
  if (caret == std::string_view::npos || caret == 0 || !message.ends_with('^'))
    return message.size();
  const std::size_t text = message.rfind("\n  ", caret - 1);
  const bool is_caret_alone = message.find_first_not_of(' ', caret + 1) == message.size() - 1;
  return is_caret_alone && text != std::string_view::npos ? text : message.size();
}

}  // namespace

std::string printable_text(std::string_view text) {
  return escape(text, spell_unprintable);
}

std::string printable_text(const std::exception& error) {
  const std::string_view message = error.what();
  const std::size_t excerpt = start_of_excerpt(message);
  if (dynamic_cast<const UsageError*>(&error) == nullptr || excerpt == message.size()) {
    return printable_text(message);
  }
  const std::size_t caret = message.rfind('\n');
  return fmt::format("{}\n{}{}", printable_text(message.substr(0, excerpt)),
                     printable_text(message.substr(excerpt + 1, caret - excerpt - 1)),
                     message.substr(caret));
}

std::string unicode_text(std::string_view text) {
  return escape(text, [](char32_t code, std::string_view bytes) {
    std::string spelled;
    if (code != replacement) return spelled;
    for (const char byte : bytes) spelled += fmt::format("\uFFFD{:02x}", byte & 0xFF);
    return spelled;
  });
}

std::string detail::html_text(std::string_view text) {
  return escape(text, [](char32_t code, std::string_view bytes) {
    const bool is_markup = std::u32string_view(U"<>&\"'").find(code) != std::u32string_view::npos;
    return is_markup ? fmt::format("&#{};", static_cast<int>(code))
                     : spell_unprintable(code, bytes);
  });
}

std::string detail::json_text(std::string_view text) {
  const auto substitute = [](char32_t code, std::string_view /*bytes*/) {
    const bool is_special = is_control(code) || code == '"' || code == '\\';
    return is_special ? fmt::format("\\u{:04x}", static_cast<int>(code)) : "";
  };
  return '"' + escape(unicode_text(text), substitute) + '"';
}

}  // namespace headrace
