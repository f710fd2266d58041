#include "datasets/list/list_columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "datasets/common/image_files.h"
#include "datasets/common/role_words.h"
#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/unicode.h"
#include "src/codecs/extensions.h"

namespace headrace::detail {
namespace {

// Column names, as `plain_name` gives them, with the best first.
constexpr std::array<std::string_view, 8> path_headers = {
    "path", "filepath", "imagepath", "file", "filename", "image", "imagename", "img"};
constexpr std::array<std::string_view, 10> label_headers = {
    "label",   "labels",   "class",   "classname", "target",
    "targets", "category", "classid", "y",         "tags"};
constexpr std::array<std::string_view, 4> caption_headers = {"caption", "captions", "text",
                                                             "prompt"};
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

/// The column that an option names; nothing if `name` is empty.
std::optional<std::size_t> column_asked_for(const RowReader& table, const TableHeading& heading,
                                            std::string_view flag, const std::string& name) {
  if (name.empty()) return std::nullopt;
  std::vector<std::string> names;
  while (names.size() < heading.first_row.cells.size()) {
    names.push_back(heading.column_name(names.size()));
  }
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail<UsageError>("{}: {}: {}", table.path(), flag, unknown_name("column", name, known));
}

std::size_t first_line_of(const TableHeading& heading) {
  return heading.header.cells.empty() ? heading.first_row.first_line : heading.header.first_line;
}

/// What a second column of image files holds, by its name or else by its first path.
SourceKind kind_of_pictures(const TableHeading& heading, std::size_t column) {
  const std::string name = heading.column_name(column);
  std::string path = heading.first_row.cells[column];
  std::ranges::replace(path, '/', ' ');
  for (const std::string& words : {name, path}) {
    if (std::ranges::any_of(words_in_name(words), is_depth_word)) return SourceKind::depth;
    if (has_annotation_word(words)) return SourceKind::mask;
    if (has_picture_word(name)) return SourceKind::image;
  }
  return SourceKind::unknown;
}

bool holds_maps(const TableHeading& heading, std::size_t column) {
  const SourceKind kind = kind_of_pictures(heading, column);
  return kind == SourceKind::mask || kind == SourceKind::depth;
}

/// A second column of paths may just repeat the first, or give its address on the web.
void find_pictures(const TableHeading& heading, const std::vector<std::size_t>& paths,
                   bool wants_maps, ListColumns& columns) {
  if (columns.label && std::ranges::count(paths, *columns.label) > 0) {
    columns.pictures = {{*columns.label, kind_of_pictures(heading, *columns.label)}};
    columns.label.reset();
    return;
  }
  const std::string& path = heading.first_row.cells[columns.path];
  for (const std::size_t column : paths) {
    const std::string& other = heading.first_row.cells[column];
    if (other == path || is_listed_url(other) != is_listed_url(path)) continue;
    const bool is_copy = path.ends_with(other) || other.ends_with(path);
    const bool is_read =
        holds_maps(heading, column) ? wants_maps || !columns.label : !is_copy && !columns.label;
    if (is_read) columns.pictures.emplace_back(column, kind_of_pictures(heading, column));
  }
}

bool is_flag(std::string_view cell) {
  const std::optional<double> number = parse_cell_number(cell);
  return cell.empty() || (number && (*number == 0 || std::abs(*number) == 1));
}

/// The one of `others` that is no row number, if there is one.
std::optional<std::size_t> remaining_column(const RowReader& table, const TableHeading& heading,
                                            std::vector<std::size_t> others) {
  const TableRow& header = heading.header;
  const bool has_choice = others.size() > 1;
  std::erase_if(others, [&](std::size_t column) {
    if (header.cells.empty()) return has_choice && heading.first_row.cells[column].empty();
    return column_named(header, {&column, 1}, row_number_headers).has_value();
  });
  if (others.size() > 1) {
    table.fail_at(
        first_line_of(heading),
        fmt::format("any of {} columns could hold the labels, from {} to {}; name one with "
                    "--target, or give --task none for no labels",
                    others.size(), quoted_cell(heading.column_name(others.front())),
                    quoted_cell(heading.column_name(others.back()))));
  }
  return others.empty() ? std::nullopt : std::optional(others[0]);
}

void find_caption(const TableHeading& heading, const OpenOptions& options,
                  std::span<const std::size_t> others, ListColumns& columns) {
  const std::optional<std::size_t> named = column_named(heading.header, others, caption_headers);
  if (!named || named == columns.label || heading.first_row.cells[*named].starts_with('[')) return;
  const bool wants_labels =
      columns.label || options.table.task != TableTask::automatic || !options.classes.empty();
  if (!wants_labels || options.format == "captions") columns.caption = named;
}

void find_flags(const TableHeading& heading, std::span<const std::size_t> others,
                ListColumns& columns) {
  for (const std::size_t column : others) {
    if (column_named(heading.header, {&column, 1}, row_number_headers)) continue;
    if (is_part_word(heading.column_name(column))) continue;
    if (is_flag(heading.first_row.cells[column])) columns.flags.push_back(column);
  }
  if (columns.flags.size() < 2) columns.flags.clear();
}

}  // namespace

bool names_image(std::string_view cell) {
  return has_image_extension(cell) ||
         (is_listed_url(cell) && has_image_extension(cell.substr(0, cell.find('?'))));
}

void align_header(const RowReader& table, TableHeading& heading) {
  std::vector<std::string>& names = heading.header.cells;
  if (table.separator() != ' ' || names.empty() || !names.back().empty()) return;
  const std::size_t first = 0;
  if (!names_image(heading.first_row.cells[first])) return;
  if (column_named(heading.header, {&first, 1}, path_headers)) return;
  std::rotate(names.begin(), names.end() - 1, names.end());
}

ListColumns find_columns(const RowReader& table, const TableHeading& heading,
                         const ImageListOptions& names, const OpenOptions& options,
                         std::optional<std::size_t> ids) {
  const TableTask task = options.table.task;
  const auto& [header, first_row] = heading;
  std::vector<std::size_t> paths;
  std::vector<std::size_t> others;
  // Beside a file's own path, an address with a query only says where it came from.
  const bool has_plain_path = std::ranges::any_of(first_row.cells, has_image_extension);
  const auto is_path = has_plain_path ? has_image_extension : names_image;
  for (std::size_t column = 0; column < first_row.cells.size(); ++column) {
    (column == ids || is_path(first_row.cells[column]) ? paths : others).push_back(column);
  }
  const auto is_map = [&](std::size_t column) { return holds_maps(heading, column); };
  std::ranges::stable_partition(paths, std::not_fn(is_map));
  const std::size_t usual_path = column_named(header, paths, path_headers).value_or(paths[0]);
  ListColumns columns{
      column_asked_for(table, heading, "--path-column", names.path_column).value_or(usual_path),
      std::nullopt, column_named(header, others, split_headers)};
  // "set" or "dataset" may as well say where a photograph came from.
  if (columns.split && plain_name(header.cells[*columns.split]) != "split" &&
      usual_split_name(first_row.cells[*columns.split]).empty()) {
    columns.split.reset();
  }
  if (columns.split) std::erase(others, *columns.split);
  if (task != TableTask::none) {
    columns.label = column_asked_for(table, heading, "--target", names.label_column);
    if (!columns.label) columns.label = column_named(header, others, label_headers);
    columns.is_label_named = columns.label.has_value();
    find_caption(heading, options, others, columns);
    if (!columns.label && task == TableTask::tags) find_flags(heading, others, columns);
    const bool has_maps = task == TableTask::automatic && options.classes.empty() &&
                          paths.size() > 1 && is_map(paths.back()) && !is_map(paths[0]);
    if (!columns.label && !columns.caption && !has_maps && columns.flags.empty()) {
      columns.label = remaining_column(table, heading, others);
    }
    find_pictures(heading, paths, options.format == "masks", columns);
  }
  for (std::size_t column = 0; column < first_row.cells.size(); ++column) {
    if (column == columns.path || column == columns.label || column == columns.split) continue;
    if (column == columns.caption || std::ranges::binary_search(columns.flags, column)) continue;
    if (std::ranges::count(columns.pictures, column, &std::pair<std::size_t, SourceKind>::first) >
        0)
      continue;
    const bool is_empty = header.cells.empty() && first_row.cells[column].empty();
    if (!is_empty && !column_named(header, {&column, 1}, row_number_headers)) {
      columns.unread.push_back(column);
    }
  }
  return columns;
}

}  // namespace headrace::detail
