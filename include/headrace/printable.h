#pragma once

// Names may hold any bytes. These keep them inert where they are shown or stored.

#include <exception>
#include <string>
#include <string_view>

namespace headrace {

/// One line for a terminal. Control characters, line breaks, marks that reverse the direction of
/// writing and bytes that are not UTF-8 are spelled out, as in `\x1b` and `\u009b`.
std::string printable_text(std::string_view text);

/// An error's message in the same way. The two lines that point into pipeline text stay lines.
std::string printable_text(const std::exception& error);

/// For formats such as JSON, which must be UTF-8. Any other byte becomes U+FFFD and two hexadecimal
/// digits, and so does each byte of U+FFFD itself, so that different texts stay different.
std::string unicode_text(std::string_view text);

}  // namespace headrace
