#pragma once

#include <string>
#include <string_view>

namespace headrace::cli {

/// Text as one cell. What a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_cell(std::string_view text);

}  // namespace headrace::cli
