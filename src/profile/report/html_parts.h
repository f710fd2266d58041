#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "src/base/text/escape.h"

// Pieces of a page, for the styles of html.cpp.

namespace headrace::detail {

/// The title and the content are HTML already. A wide section takes a row of the page.
inline std::string section(std::string_view title, std::string_view content, bool is_wide = false) {
  return fmt::format("<section{}><h2>{}</h2>{}</section>\n", is_wide ? R"( class="wide")" : "",
                     title, content);
}

/// A table's cell with any text, which it escapes.
inline std::string name_cell(std::string_view name) {
  return fmt::format(R"(<td class="name">{}</td>)", html_text(name));
}

}  // namespace headrace::detail
