#include "datasets/list/list_columns.h"

#include <algorithm>
#include <array>

#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/unicode.h"
#include "src/codecs/extensions.h"

namespace headrace::detail {
namespace {

// Column names, as `plain_name` gives them, with the best first.
constexpr std::array<std::string_view, 8> path_headers = {
    "path", "filepath", "imagepath", "file", "filename", "image", "imagename", "img"};
constexpr std::array<std::string_view, 9> label_headers = {
    "label", "labels", "class", "classname", "target", "targets", "category", "classid", "y"};
constexpr std::array<std::string_view, 4> split_headers = {"split", "set", "subset", "dataset"};
constexpr std::array<std::string_view, 6> row_number_headers = {"",    "id",      "index",
                                                                "idx", "imageid", "unnamed:0"};

std::string plain_name(std::string_view header) {
  std::string name;
  for (const std::string_view word : words_in_name(header)) name += folded(word);
  return name;
}

/// Of `columns`, the one with the best of `names`.
std::optional<std::size_t> column_named(const TableRow& header,
                                        std::span<const std::size_t> columns,
                                        std::span<const std::string_view> names) {
  if (header.cells.empty()) return std::nullopt;
  for (const std::string_view name : names) {
    for (const std::size_t column : columns) {
      if (plain_name(header.cells[column]) == name) return column;
    }
  }
  return std::nullopt;
}

/// Nothing, if `name` is empty.
std::optional<std::size_t> column_asked_for(const TableReader& table, const TableHeading& heading,
                                            const std::string& name) {
  if (name.empty()) return std::nullopt;
  std::vector<std::string> names;
  while (names.size() < heading.first_row.cells.size()) {
    names.push_back(heading.column_name(names.size()));
  }
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail<UsageError>("{}: {}", table.path(), unknown_name("column", name, known));
}

/// The one of `others` that is no row number, if there is one.
std::optional<std::size_t> remaining_column(const TableReader& table, const TableHeading& heading,
                                            std::vector<std::size_t> others) {
  const TableRow& header = heading.header;
  const bool has_choice = others.size() > 1;
  std::erase_if(others, [&](std::size_t column) {
    if (header.cells.empty()) return has_choice && heading.first_row.cells[column].empty();
    return column_named(header, {&column, 1}, row_number_headers).has_value();
  });
  if (others.size() > 1) {
    table.fail_at(header.cells.empty() ? heading.first_row.first_line : header.first_line,
                  fmt::format("any of {} columns could hold the labels; call one 'label' in a "
                              "header",
                              others.size()));
  }
  return others.empty() ? std::nullopt : std::optional(others[0]);
}

}  // namespace

ListColumns find_columns(const TableReader& table, const TableHeading& heading,
                         const ImageListOptions& options) {
  const auto& [header, first_row] = heading;
  std::vector<std::size_t> paths;
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < first_row.cells.size(); ++column) {
    (has_image_extension(first_row.cells[column]) ? paths : others).push_back(column);
  }
  const std::size_t usual_path = column_named(header, paths, path_headers).value_or(paths[0]);
  ListColumns columns{column_asked_for(table, heading, options.path_column).value_or(usual_path),
                      column_asked_for(table, heading, options.label_column),
                      column_named(header, others, split_headers)};
  // "set" or "dataset" may as well say where a photograph came from.
  if (columns.split && plain_name(header.cells[*columns.split]) != "split" &&
      usual_split_name(first_row.cells[*columns.split]).empty()) {
    columns.split.reset();
  }
  if (!columns.label) columns.label = column_named(header, others, label_headers);
  columns.is_label_named = columns.label.has_value();
  if (columns.split) std::erase(others, *columns.split);
  if (!columns.label) columns.label = remaining_column(table, heading, std::move(others));
  return columns;
}

}  // namespace headrace::detail
