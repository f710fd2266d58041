#include "datasets/table/frame.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "datasets/table/header_evidence.h"
#include "datasets/text/table_reader.h"
#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

using Rows = std::span<const TableRow>;

constexpr std::size_t most_title_rows = 100;

std::vector<TableRow> read_first_rows(TableReader& table) {
  std::vector<TableRow> rows;
  std::size_t bytes = 0;
  for (TableRow row; rows.size() < 1000 && (bytes < 8_MiB || rows.size() < 4) && table.read(row);) {
    for (const std::string& cell : row.cells) bytes += sizeof(std::string) + cell.size();
    rows.push_back(row);
  }
  if (rows.empty()) fail<DataError>("{}: it is empty", table.path());
  return rows;
}

/// Of the rows with the commonest number of cells, the first that fills the most. A separator at
/// the end of each line so makes no column.
const TableRow& fullest_usual_row(Rows rows) {
  std::map<std::size_t, std::size_t> rows_of_size;
  for (const TableRow& row : rows) ++rows_of_size[row.cells.size()];
  if (rows_of_size.size() > 1) rows_of_size[1] = 0;  // Titles may outnumber a short table's rows.
  const auto rank = [&](const TableRow& row) { return rows_of_size[row.cells.size()]; };
  const TableRow* fullest = &*std::ranges::max_element(rows, {}, rank);
  for (const TableRow& row : rows) {
    const bool is_usual = row.cells.size() == fullest->cells.size();
    if (is_usual && row.filled_width() > fullest->filled_width()) fullest = &row;
  }
  return *fullest;
}

bool fits_width(const TableRow& row, std::size_t width) {
  return row.cells.size() >= width && row.filled_width() <= width;
}

/// The row that has at least half of the training data's names, or else has no other cells.
const TableRow* row_of_known_names(Rows rows, const TableLayout& known) {
  std::unordered_set<std::string> names;
  for (const TableLayout::Column& column : known.columns) names.insert(folded(column.name));
  const auto is_name = [&](const std::string& cell) { return names.contains(folded(cell)); };
  const TableRow* best = nullptr;
  std::size_t most = 0;
  for (const TableRow& row : rows.first(std::min(rows.size(), most_title_rows))) {
    std::size_t count = std::ranges::count_if(row.cells, is_name);
    // The columns that its header left unnamed were called by their numbers.
    for (std::size_t column = 0; count > 0 && column < row.cells.size(); ++column) {
      if (row.cells[column].empty() && is_name(fmt::format("c{}", column))) ++count;
    }
    // Of two rows with the same names, one that has other cells too is the heading above the other.
    const bool is_closer = count == most && best != nullptr && row.filled_width() == count &&
                           best->filled_width() > count;
    if ((count <= most && !is_closer) || 2 * count < names.size()) continue;
    // Numbers that only happen to be among the names do not make a header.
    const std::size_t numbers = std::ranges::count_if(row.cells, is_number_cell);
    if (numbers > 0 && count + 1 < names.size()) continue;
    best = &row;
    most = count;
  }
  return best;
}

/// The first row that is no note, and no heading for groups of columns.
std::size_t first_full_row(Rows rows, std::size_t width) {
  const auto filled = [](const TableRow& row) {
    return row.cells.size() - std::ranges::count(row.cells, "");
  };
  const auto is_full = [&](const TableRow& row) {
    // pandas leaves the name of its index empty.
    const std::size_t index = row.cells[0].empty() && row.filled_width() == width ? 1 : 0;
    return fits_width(row, width) && 2 * (filled(row) + index) > width;
  };
  const Rows top = rows.first(std::min(rows.size(), most_title_rows));
  const auto found = std::ranges::find_if(top, is_full);
  if (found != top.end()) return found - top.begin();
  const auto fits = [&](const TableRow& row) { return fits_width(row, width); };
  return std::ranges::find_if(rows, fits) - rows.begin();
}

/// One word above a wider table, or a comment.
bool is_title(const TableRow& row, const TableRow& full, std::size_t width) {
  const std::string& cell = row.cells[0];
  if (cell.starts_with('#') && !fits_width(row, width)) return true;
  if (row.filled_width() > 1 || is_number_cell(cell)) return false;
  return row.cells.size() < width || (!is_missing(cell) && is_number_cell(full.cells[0]));
}

/// The header's place among `rows`, of which `full` is the first that fills its columns.
std::optional<std::size_t> find_header(Rows rows, std::size_t full, std::size_t width,
                                       const TableFrame& frame, const TableOptions& options,
                                       bool is_known) {
  if (options.has_header == false) return std::nullopt;
  const RowRole role = role_of_row(rows[full], rows.subspan(full + 1), width, options.missing);
  const auto is_other = [&](const TableRow& row) {
    return !is_title(row, rows[full], width) && !fits_width(row, width);
  };
  const Rows above = rows.first(full);
  if (role == RowRole::header) {
    if (options.has_header || std::ranges::count_if(above, is_other) < 3) return full;
    fail_at_line(frame.path, rows[full].first_line,
                 "it looks like the header, but the lines above it could be rows too; remove them, "
                 "or pass over them with has_header (--header yes)");
  }
  // Above a row that may well be data, one of another length is no mere note.
  if (const auto other = std::ranges::find_if(above, is_other); other != above.end()) {
    fail_at_line(frame.path, other->first_line, ragged_row_text(width, frame.width_line, *other));
  }
  if (options.has_header) {
    // A header may leave most of its columns unnamed.
    const bool is_above = role == RowRole::data && full > 0 && above.back().filled_width() == width;
    return is_above ? full - 1 : full;
  }
  // The training data's names were not found, and a stray word gets its own error.
  if (role == RowRole::data || is_known) return std::nullopt;
  if (full + 1 == rows.size()) return full;  // The error will be that it has no rows below it.
  fail_at_line(frame.path, rows[full].first_line,
               fmt::format("it could be the header, starting with {}, or a row of data; say which "
                           "with has_header (--header yes or --header no)",
                           quoted_cell(rows[full].cells[0])));
}

/// As pandas does, it calls the second "x" "x.1".
std::vector<std::string> distinct_names(const TableRow& header, std::size_t width) {
  std::vector<std::string> names;
  std::unordered_map<std::string, std::size_t> repeats;
  for (std::size_t column = 0; column < width; ++column) {
    std::string name = column < header.cells.size() ? composed(header.cells[column]) : "";
    if (column == 0 && name.starts_with("# ")) name.erase(0, 2);  // As NumPy writes a header.
    if (name.empty()) name = fmt::format("c{}", column);
    const std::string stem = name;
    while (!repeats.emplace(name, 0).second) name = fmt::format("{}.{}", stem, ++repeats[stem]);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace

void TableFrame::refuse(std::size_t line, std::string_view cause) const {
  if (counts_rows) fail<DataError>("{}: {}", path, cause);
  fail_at_line(path, line, cause);
}

TableRow TableFrame::for_each_row(const TextBlock& block,
                                  FunctionRef<void(const TableRow&)> take) const {
  TableRow row{.first_line = block.first_line};
  TableRow last;
  for (std::string_view text = block.text; !text.empty();) {
    const auto [length, fault] = parse_row(text, dialect, true, row);
    if (!fault.empty()) fail_at_line(path, row.first_line, fault);
    text.remove_prefix(length);
    const std::size_t next_line = row.last_line + 1;
    // Files that were joined end to end repeat their header.
    const bool is_header =
        row.cells == header.cells && !std::ranges::all_of(row.cells, is_number_cell);
    const bool is_within = row.first_line >= first_line && row.first_line < end_line;
    if (is_within && !is_header && row.filled_width() > 0) {
      if (!fits_width(row, names.size())) {
        fail_at_line(path, row.first_line, ragged_row_text(names.size(), width_line, row));
      }
      take(row);
      std::swap(row, last);
    }
    row.first_line = next_line;
  }
  return last;
}

TableFrame find_frame(const std::filesystem::path& path, const OpenOptions& all_options,
                      const TableLayout* known) {
  const TableOptions& options = all_options.table;
  TableReader table(path, options.separator, all_options);
  if (known == nullptr || known->version > 1) table.use_plain_spaces();
  const std::vector<TableRow> sample = read_first_rows(table);
  const Rows rows = sample;
  const TableRow& fullest = fullest_usual_row(rows);
  TableFrame frame{.path = path, .dialect = table.dialect(), .width_line = fullest.first_line};
  std::size_t width = fullest.filled_width();

  // The header, or else the first row of data.
  std::size_t top = 0;
  const std::size_t full = first_full_row(rows, width);
  const bool seeks_names = known != nullptr && known->has_header && options.has_header != false;
  if (const TableRow* named = seeks_names ? row_of_known_names(rows, *known) : nullptr) {
    top = named - rows.data();
    frame.header = *named;
    width = std::clamp(width, named->filled_width(), named->cells.size());
  } else if (const auto place = find_header(rows, full, width, frame, options, known != nullptr)) {
    top = *place;
    frame.header = rows[top];
  } else {
    while (top < full && is_title(rows[top], rows[full], width)) ++top;
    // Here the last columns may well be empty in every row.
    if (known != nullptr) width = std::clamp(known->columns.size(), width, fullest.cells.size());
  }
  if (frame.has_header()) frame.width_line = frame.header.first_line;
  frame.first_line = frame.has_header() ? frame.header.last_line + 1 : rows[top].first_line;
  frame.names = distinct_names(frame.header, width);
  if (top > 0) {
    frame.passed_over.push_back({fmt::format("what is above line {}, starting with {}",
                                             rows[top].first_line, quoted_cell(rows[0].cells[0]))});
  }
  return frame;
}

}  // namespace headrace::detail
