#include "csv.h"

#include <algorithm>

#include "headrace/printable.h"

namespace headrace::cli {

std::string csv_cell(std::string_view text, bool on_terminal) {
  if (on_terminal) return csv_cell(printable_text(text), false);
  // A formula behind apostrophes gets one more, or it would equal the one without.
  const std::string_view start =
      text.substr(std::min(text.find_first_not_of(" '"), text.size()), 1);
  const bool is_number = text.size() > 1 && text.find_first_not_of("0123456789.", 1) == text.npos &&
                         (text[0] == '+' || text[0] == '-');
  std::string cell = start.find_first_of("=+-@\t\r\n") == 0 && !is_number ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // Some spreadsheets split at semicolons and tabs too.
  return cell.find_first_of(",;\t\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace headrace::cli
