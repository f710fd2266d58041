#pragma once

// File names may hold any bytes. Each of these keeps one as inert text in some setting.

#include <string>
#include <string_view>

#include "headrace/printable.h"

namespace headrace::detail {

using headrace::printable_text;

/// For an element's content or a quoted attribute.
std::string html_text(std::string_view text);

/// With its quotes.
std::string json_text(std::string_view text);

}  // namespace headrace::detail
