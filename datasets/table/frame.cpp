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

bool is_title(const TableRow& row, Rows below, std::size_t width) {
  if (row.cells[0].starts_with('#') && !fits_width(row, width)) return true;
  if (row.filled_width() > 1) return false;
  return row.cells.size() < width ? !is_number_cell(row.cells[0])
                                  : is_unlike_first_column(row, below);
}

/// The first word above a number, or else the first cell.
const std::string& cell_like_name(const TableRow& row, const TableRow& next) {
  for (std::size_t column = 0; column < std::min(row.cells.size(), next.cells.size()); ++column) {
    const std::string& cell = row.cells[column];
    if (!is_missing(cell) && !is_number_cell(cell) && is_number_cell(next.cells[column]))
      return cell;
  }
  return row.cells[0];
}

bool is_header(Rows rows, std::size_t candidate, std::size_t width, const std::string& path,
               const TableOptions& options, const TableLayout* known) {
  if (options.has_header) return *options.has_header;
  const TableRow& row = rows[candidate];
  const RowRole role = role_of_row(row, rows.subspan(candidate + 1), width, options.missing);
  // The training data's names were not found, and a stray word gets its own error.
  if (known != nullptr) return role == RowRole::header;
  if (role == RowRole::doubtful) {
    const std::string& cell = cell_like_name(row, rows[std::min(candidate + 1, rows.size() - 1)]);
    fail_at_line(path, row.first_line,
                 fmt::format("it could be the header, with {}, or a row of data; say which with "
                             "has_header (--header yes or --header no)",
                             quoted_cell(cell)));
  }
  return role != RowRole::data;
}

/// Where a header is known to be there: the first full row, unless that is plainly data and the one
/// above names the last column, as a header does that leaves most of the others unnamed.
std::size_t place_of_header(Rows rows, std::size_t full, std::size_t width,
                            const TableOptions& options) {
  if (full == 0 || rows[full - 1].filled_width() != width) return full;
  const RowRole role = role_of_row(rows[full], rows.subspan(full + 1), width, options.missing);
  return role == RowRole::data ? full - 1 : full;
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

void TableFrame::for_each_row(const TextBlock& block,
                              FunctionRef<void(const TableRow&)> take) const {
  TableRow row{.first_line = block.first_line};
  for (std::string_view text = block.text; !text.empty(); row.first_line = row.last_line + 1) {
    const auto [length, fault] = parse_row(text, separator, true, row);
    if (!fault.empty()) fail_at_line(path, row.first_line, fault);
    text.remove_prefix(length);
    if (row.first_line < first_line || row.filled_width() == 0) continue;
    // Files that were joined end to end repeat their header.
    if (row.cells == header.cells && !std::ranges::all_of(row.cells, is_number_cell)) continue;
    if (!fits_width(row, names.size())) {
      fail_at_line(path, row.first_line, ragged_row_text(names.size(), width_line, row));
    }
    take(row);
  }
}

TableFrame find_frame(const std::filesystem::path& path, const TableOptions& options,
                      const TableLayout* known) {
  TableReader table(path, options.separator);
  const std::vector<TableRow> sample = read_first_rows(table);
  const Rows rows = sample;
  const TableRow& fullest = fullest_usual_row(rows);
  TableFrame frame{.path = path, .separator = table.separator(), .width_line = fullest.first_line};
  std::size_t width = fullest.filled_width();

  const bool seeks_names = known != nullptr && known->has_header && options.has_header != false;
  if (const TableRow* named = seeks_names ? row_of_known_names(rows, *known) : nullptr) {
    frame.header = *named;
    width = std::clamp(width, named->filled_width(), named->cells.size());
  } else if (const std::size_t full = first_full_row(rows, width);
             is_header(rows, full, width, frame.path, options, known)) {
    frame.header = rows[place_of_header(rows, full, width, options)];
  } else {
    std::size_t first = 0;
    while (first < full && is_title(rows[first], rows.subspan(full), width)) ++first;
    frame.first_line = rows[first].first_line;
    // Here the last columns may well be empty in every row.
    if (known != nullptr) width = std::clamp(known->columns.size(), width, fullest.cells.size());
  }
  if (frame.has_header()) {
    frame.width_line = frame.header.first_line;
    frame.first_line = frame.header.last_line + 1;
  }
  frame.names = distinct_names(frame.header, width);
  return frame;
}

}  // namespace headrace::detail
