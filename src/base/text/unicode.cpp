#include "src/base/text/unicode.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

/// Text that is not UTF-8 stays as it is.
std::string normalised(std::string_view text, int options) {
  if (text.empty()) return {};
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t length = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return length < 0 ? std::string(text) : std::string(result, result + length);
}

}  // namespace

bool is_one_letter(std::string_view text) {
  const auto continues_letter = [](unsigned char unit) { return (unit & 0xC0) == 0x80; };
  return std::ssize(text) - std::ranges::count_if(text, continues_letter) < 2;
}

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const unsigned char unit : text) bits |= unit;
  return bits < 0x80;
}

void make_spaces_plain(std::string& text) {
  if (is_ascii(text)) return;
  using Change = std::pair<std::string_view, std::string_view>;
  static constexpr auto changes = std::to_array<Change>(
      {{"\u00A0", " "}, {"\u2007", " "}, {"\u202F", " "}, {"\u200B", ""}, {"\uFEFF", ""}});
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const auto is_next = [&](const Change& change) { return rest.starts_with(change.first); };
    const auto* found = std::ranges::find_if(changes, is_next);
    const auto [from, to] =
        found != changes.end() ? *found : Change(rest.substr(0, 1), rest.substr(0, 1));
    plain += to;
    rest.remove_prefix(from.size());
  }
  if (plain == text) return;
  plain.erase(plain.find_last_not_of(' ') + 1);
  text = plain.erase(0, plain.find_first_not_of(' '));
}

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : normalised(text, 0);
}

std::string folded(std::string_view text) {
  if (is_ascii(text)) return lower_case(text);
  return normalised(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}

}  // namespace headrace::detail
