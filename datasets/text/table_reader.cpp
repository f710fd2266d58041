#include "datasets/text/table_reader.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_rows_above_data = 100;

bool can_separate(char separator) {
  return separator == '\t' || (separator >= ' ' && separator <= '~' && separator != '"');
}

/// An object's first key, or a list on a line of its own.
bool starts_as_json(std::string_view text) {
  std::string start(text.substr(0, 200));
  std::erase_if(start, [](unsigned char unit) { return unit <= ' '; });
  if (start.starts_with("{\"") || start.starts_with("[{\"")) return true;
  return start.starts_with('[') && nlohmann::json::accept(text.substr(0, text.find('\n')));
}

}  // namespace

std::string TableHeading::column_name(std::size_t column) const {
  return header.cells.empty() ? fmt::format("c{}", column) : header.cells[column];
}

TableReader::TableReader(const std::filesystem::path& path, std::optional<char> separator,
                         const OpenOptions& options)
    : file_(path, options),
      dialect_{.has_quotes = options.table.has_quotes.value_or(true)},
      doubts_quotes_(!options.table.has_quotes) {
  if (separator && !can_separate(*separator)) {
    fail<UsageError>("separator: expected a tab, or a printable ASCII character but the quote");
  }
  // Twice, to learn whether a short file has ended.
  has_ended_ = !file_.read(text_) || !file_.read(text_);
  if (!separator && starts_as_json(text_)) {
    fail<DataError>("{}: it is JSON or JSON lines, which is not read; save it as CSV",
                    file_.path());
  }
  // Excel's way to name the separator. The line then passes for a title.
  const bool is_named = text_.starts_with("sep=") && text_.find_first_of("\r\n") == 5;
  if (!separator && is_named) separator = text_[4];
  dialect_.separator =
      separator ? *separator : guess_separator(text_, dialect_.has_quotes, has_ended_);
}

std::optional<TableHeading> TableReader::read_heading(FunctionRef<bool(const TableRow&)> is_data) {
  std::vector<TableRow> above;
  TableRow row;
  for (std::size_t rows = 0; rows < most_rows_above_data && read(row); ++rows) {
    if (!is_data(row)) {
      above.push_back(row);
      continue;
    }
    TableHeading heading{find_header(std::move(above), row), row};
    TableRow& header = heading.header;
    // A separator at the end of each line makes no column.
    header.cells.resize(
        std::max(header.filled_width(), std::min(header.cells.size(), row.filled_width())));
    const TableRow& model = header.cells.empty() ? row : header;
    width_ = model.cells.size();
    width_line_ = model.first_line;
    fit_to_width(heading.first_row);
    return heading;
  }
  return std::nullopt;
}

TableRow TableReader::find_header(std::vector<TableRow> above, const TableRow& first_row) const {
  const std::size_t width = first_row.filled_width();
  // A title fills only its first cell.
  if (width > 1) std::erase_if(above, [](const TableRow& row) { return row.filled_width() == 1; });
  if (above.empty()) return {};
  const TableRow& header = above.back();
  if (above.size() > 1 && width > 1) {
    const TableRow& before = above[above.size() - 2];
    // Taking the lower for the header could lose a row of data without a word.
    if (before.last_line + 1 == header.first_line && before.filled_width() >= width) {
      fail_at(header.first_line, fmt::format("it is no row of data, and line {} looks like the "
                                             "header; mend or remove one of them",
                                             before.first_line));
    }
  }
  return header;
}

bool TableReader::read(TableRow& row) {
  while (read_any(row)) {
    if (row.filled_width() == 0) continue;
    if (width_ > 0) fit_to_width(row);
    return true;
  }
  return false;
}

bool TableReader::read_any(TableRow& row) {
  row.first_line = next_line_;
  while (parsed_ < text_.size() || !has_ended_) {
    const std::string_view rest = std::string_view(text_).substr(parsed_);
    const auto [length, fault] = parse_row(rest, dialect_, has_ended_, row);
    if (!fault.empty()) fail_at(next_line_, fault);
    if ((length == 0 ? rest.size() : length) > longest_row) fail_at(next_line_, row_too_long);
    if (length > 0) {
      parsed_ += length;
      next_line_ = row.last_line + 1;
      return true;
    }
    text_.erase(0, std::exchange(parsed_, 0));
    // Doubling keeps a long row from being parsed again for each piece.
    const std::size_t wanted = 2 * text_.size();
    while (!has_ended_ && text_.size() <= wanted) has_ended_ = !file_.read(text_);
  }
  return false;
}

void TableReader::fit_to_width(TableRow& row) const {
  if (row.cells.size() < width_ || row.filled_width() > width_) {
    fail_at(row.first_line, ragged_row_text(width_, width_line_, row));
  }
  if (row.may_be_several && doubts_quotes_) fail_at(row.first_line, stray_quote_text);
  row.cells.resize(width_);
}

}  // namespace headrace::detail
