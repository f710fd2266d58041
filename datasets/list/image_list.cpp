// A CSV or TSV file that lists image paths, with their labels.

#include <algorithm>
#include <map>
#include <unordered_map>

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/image_files.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/split_names.h"
#include "datasets/common/text_labels.h"
#include "datasets/list/image_root.h"
#include "datasets/list/image_versions.h"
#include "datasets/list/list_columns.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"
#include "src/system/remote/url.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed_images = 100'000'000;

/// The cells that matter, of one split's rows.
struct ListedRows {
  Strings paths;
  Strings labels;
  std::vector<std::size_t> lines;
  /// For each row, a hash of what it says about its image.
  std::vector<std::size_t> contents;
};

using ListedSplits = std::map<std::string, ListedRows>;

void expect_image_path(const TableReader& table, const TableRow& row, std::size_t column) {
  const std::string& cell = row.cells[column];
  try {
    if (is_listed_url(cell)) split_url(cell);
  } catch (const UsageError& error) {
    table.fail_at(row.first_line, error.what());
  }
  if (names_image(cell)) return;
  table.fail_at(row.first_line,
                fmt::format("expected an image's path, got '{:.200}'", without_secrets(cell)));
}

std::string split_of_row(const TableReader& table, const TableRow& row, std::size_t column) {
  const std::string& cell = row.cells[column];
  if (is_missing(cell)) table.fail_at(row.first_line, "the split is missing");
  const std::string plain = plain_label(cell);
  return usual_split_name(plain).empty() ? cell : std::string(usual_split_name(plain));
}

ListedSplits read_list(TableReader& table, const TableHeading& heading,
                       const ListColumns& columns) {
  const TableRow& header = heading.header;
  // Without a header, a first row whose path is wrong would pass for one. pandas calls columns that
  // have no names "0" and "1".
  const bool may_be_row =
      !header.cells.empty() && !columns.is_label_named && header.cells[columns.path] != "0";
  const std::hash<std::string_view> hash;
  ListedSplits splits;
  std::size_t rows = 0;
  TableRow row = heading.first_row;
  do {
    expect_image_path(table, row, columns.path);
    if (++rows > most_listed_images) {
      table.fail_at(row.first_line, "a list may have up to 100,000,000 images");
    }
    const std::string_view label = columns.label ? row.cells[*columns.label] : std::string_view();
    if (may_be_row && !label.empty() && label == header.cells[*columns.label]) {
      expect_image_path(table, header, columns.path);
    }
    std::ranges::replace(row.cells[columns.path], '\\', '/');
    ListedRows& list = splits[columns.split ? split_of_row(table, row, *columns.split) : "train"];
    list.paths.push_back(row.cells[columns.path]);
    list.labels.push_back(label);
    list.lines.push_back(row.first_line);
    std::size_t& content = list.contents.emplace_back(hash(label));
    for (const std::size_t column : columns.unread)
      content = 31 * content + hash(row.cells[column]);
  } while (table.read(row));
  // A slip in a split's name would otherwise drop its row without a word.
  for (const auto& [name, list] : splits) {
    if (list.lines.size() > 1 || !usual_split_name(name).empty()) continue;
    table.fail_at(list.lines[0],
                  fmt::format("no other row has the split '{}'", printable_text(name)));
  }
  return splits;
}

/// Lists of boxes, tags and captions have several rows for an image.
void refuse_repeated_images(const ListedRows& list, const TableReader& table) {
  std::unordered_map<std::string_view, std::size_t> first_rows(list.paths.size());
  for (std::size_t row = 0; row < list.paths.size(); ++row) {
    const std::size_t first = first_rows.try_emplace(list.paths[row], row).first->second;
    if (list.contents[first] == list.contents[row]) continue;
    table.fail_at(list.lines[row],
                  fmt::format("{} is on line {} too, with other cells, as in a list of boxes, tags "
                              "or captions, which are not read; if each row is an example of its "
                              "own, say what its label is with --task",
                              quoted_cell(without_secrets(list.paths[row])), list.lines[first]));
  }
}

/// Whether a column without a name, before the paths, only counts the rows from 0 or from 1.
bool counts_rows(const ListedRows& list, const TableHeading& heading, const ListColumns& columns) {
  if (columns.is_label_named || !heading.header.cells.empty()) return false;
  if (columns.label > columns.path || list.labels.size() < 3) return false;
  const std::size_t first = list.labels[0] == "0" ? 0 : 1;
  for (std::size_t row = 0; row < list.labels.size(); ++row) {
    if (list.labels[row] != std::to_string(first + row)) return false;
  }
  return true;
}

/// Nothing, if the column is empty.
std::optional<Labels> labels_of(const ListedRows& list, const TableReader& table,
                                const std::string& column, const OpenOptions& options) {
  const auto place = [&](std::size_t row) {
    return fmt::format("{}: line {}", table.path(), list.lines[row]);
  };
  for (std::size_t row = 0; row < list.labels.size(); ++row) {
    if (list.labels[row].empty()) continue;
    return naming_target("the column " + quoted_cell(column), [&] {
      return labels_from_texts(list.labels, options, place, table.separator());
    });
  }
  return std::nullopt;
}

/// Unless classes are given, they are the training split's.
std::optional<Labels> labels_of_split(const ListedSplits& splits, const std::string& split,
                                      const TableReader& table, const std::string& column,
                                      OpenOptions options) {
  if (options.classes.empty() && split != "train" && splits.contains("train")) {
    if (const auto training = labels_of(splits.at("train"), table, column, options)) {
      options.classes = training->classes;
      if (options.classes.empty()) options.table.task = TableTask::regression;
    }
  }
  return labels_of(splits.at(split), table, column, options);
}

Dataset open_rows(TableReader& table, TableHeading heading, const OpenOptions& options,
                  const ImageListOptions& list_options) {
  const fs::path file = table.path();
  align_header(table, heading);
  ListColumns columns = find_columns(table, heading, list_options, options.table.task);
  ListedSplits splits = read_list(table, heading, columns);
  std::set<std::string_view> available;
  for (const auto& [name, rows] : splits) available.insert(name);
  const std::string split = choose_usual_split(file, options, available);
  ListedRows& list = splits[split];

  Account account = account_of_split("image_list", split, available);
  account.encoding = table.encoding();
  std::optional<Labels> labels;
  if (columns.label && counts_rows(list, heading, columns)) {
    columns.unread.push_back(*columns.label);
  } else if (columns.label) {
    const std::string column = heading.column_name(*columns.label);
    labels = labels_of_split(splits, split, table, column, options);
    if (labels) account.target = column;
  }
  if (options.table.task == TableTask::automatic && options.classes.empty()) {
    refuse_repeated_images(list, table);
  }
  std::vector<std::string> unread;
  unread.reserve(columns.unread.size());
  for (const std::size_t column : columns.unread) unread.push_back(heading.column_name(column));
  pass_over(account, "column", unread, "--target reads one as the labels");

  const fs::path root = find_image_root(file, list.paths, list_options.root, options);
  ImageCheck check = refusing_replaced_images(root, list.paths, options);
  return open_image_files(root, std::move(list.paths), std::move(labels), std::move(account),
                          options, std::move(check));
}

/// Whether a row is one cell such as "7 images/7.jpg", of which only a word is an image's path.
bool needs_spaces(const fs::path& list, const TableRow& row, const fs::path& root,
                  const OpenOptions& options) {
  const std::string& cell = row.cells[0];
  const std::size_t space = cell.rfind(' ');
  if (row.filled_width() > 1 || space == std::string::npos) return false;
  return !is_beside_list(list, cell, root, options) &&
         is_beside_list(list, cell.substr(space + 1), root, options);
}

/// Nothing, for a text that lists no images.
std::optional<Dataset> try_list(const fs::path& path, const OpenOptions& options,
                                ImageListOptions list_options) {
  if (list_options.label_column.empty()) list_options.label_column = options.table.target;
  // Further down than a header and some notes reach, a file's name is just a cell of a table.
  constexpr std::size_t most_wide_rows = 10;
  std::size_t wide_rows = 0;
  const auto is_data = [&](const TableRow& row) {
    if (row.filled_width() > 1) ++wide_rows;
    return wide_rows <= most_wide_rows && std::ranges::any_of(row.cells, names_image);
  };
  TableReader table(path, options.table.separator, options);
  const auto heading = table.read_heading(is_data);
  if (heading && (options.table.separator ||
                  !needs_spaces(path, heading->first_row, list_options.root, options))) {
    return open_rows(table, *heading, options, list_options);
  }
  if (options.table.separator || wide_rows >= 2) return std::nullopt;
  // Caffe's lists have a space between a path and its label.
  TableReader spaced(path, ' ', options);
  const auto is_spaced_data = [&](const TableRow& row) {
    if (heading) return std::ranges::any_of(row.cells, names_image);
    return row.filled_width() >= 2 && names_image(row.cells[0]);
  };
  if (const auto spaced_heading = spaced.read_heading(is_spaced_data)) {
    return open_rows(spaced, *spaced_heading, options, list_options);
  }
  return std::nullopt;
}

Dataset open_list(const fs::path& file, const OpenOptions& options, ImageListOptions list_options) {
  const Opening opening(std::vector{file, list_options.root}, options);
  const fs::path& path = opening.path();
  list_options.root = opening.paths()[1];
  if (auto dataset = try_list(path, opening.options(), list_options)) return std::move(*dataset);
  fail<DataError>(
      "{}: the table lists no images; expected a column of paths such as images/cat.jpg, with "
      "their extensions",
      path.native());
}

}  // namespace

std::optional<Dataset> try_open_image_list(const fs::path& path, const OpenOptions& options) {
  const TableOptions& table = options.table;
  if (!table.layout.empty() || !table.text_columns.empty() || !is_text_file(path, options))
    return {};
  return try_list(path, options, {});
}

}  // namespace detail

ImageList::ImageList(const std::filesystem::path& file, const OpenOptions& options,
                     const ImageListOptions& list_options)
    : Dataset(detail::open_list(file, options, list_options)) {}

}  // namespace headrace
