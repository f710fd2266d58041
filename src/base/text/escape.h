#pragma once

// File names may hold any bytes. Each of these keeps one as inert text in some setting, with U+FFFD
// in place of what is not UTF-8.

#include <string>
#include <string_view>

namespace headrace::detail {

/// For a terminal: control characters are written as `\x1b` is.
std::string printable_text(std::string_view text);

/// For an element's content or a quoted attribute.
std::string html_text(std::string_view text);

/// With its quotes.
std::string json_text(std::string_view text);

}  // namespace headrace::detail
