#pragma once

#include <string>
#include <string_view>

namespace headrace::cli {

/// Text as one cell. What a spreadsheet would take for a formula gets an apostrophe in front.
/// Different texts give different cells, unless they are made printable for a terminal.
std::string csv_cell(std::string_view text, bool on_terminal);

}  // namespace headrace::cli
