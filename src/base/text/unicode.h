#pragma once

#include <string>
#include <string_view>

namespace headrace::detail {

/// Or none at all.
bool is_one_letter(std::string_view text);

void append_utf8(std::string& text, char32_t letter);

/// Leaves UTF-8 as it is, and converts anything else from Windows-1252, which includes Latin-1.
void make_utf8(std::string& text);

/// With each accent joined to its letter, as in most text but not in macOS's file names.
std::string composed(std::string_view text);

/// One spelling for texts that differ only in letter case, letter width or how accents are stored.
std::string folded(std::string_view text);

}  // namespace headrace::detail
