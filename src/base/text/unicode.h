#pragma once

#include <string>
#include <string_view>

namespace headrace::detail {

/// Whether UTF-8 text has at most one character.
bool is_one_letter(std::string_view text);

bool is_ascii(std::string_view text);

/// Makes no-break spaces plain ones, and drops those that have no width or are at either end.
void make_spaces_plain(std::string& text);

/// With each accent joined to its letter, as in most text but not in macOS's file names.
std::string composed(std::string_view text);

/// One spelling for texts that differ only in letter case, letter width or how accents are stored.
std::string folded(std::string_view text);

}  // namespace headrace::detail
