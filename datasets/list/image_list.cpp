// A CSV or TSV file that lists image paths, with their labels.

#include <algorithm>
#include <map>

#include "datasets/common/choose_split.h"
#include "datasets/common/image_files.h"
#include "datasets/common/split_names.h"
#include "datasets/list/list_columns.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"
#include "src/codecs/extensions.h"
#include "src/system/files/folder.h"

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
};

using ListedSplits = std::map<std::string, ListedRows>;

void expect_image_path(const TableReader& table, const TableRow& row, std::size_t column) {
  if (has_image_extension(row.cells[column])) return;
  table.fail_at(row.first_line,
                fmt::format("expected an image's path, got '{:.200}'", row.cells[column]));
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
  } while (table.read(row));
  // A slip in a split's name would otherwise drop its row without a word.
  for (const auto& [name, list] : splits) {
    if (list.lines.size() > 1 || !usual_split_name(name).empty()) continue;
    table.fail_at(list.lines[0],
                  fmt::format("no other row has the split '{}'", printable_text(name)));
  }
  return splits;
}

/// The list's own folder, or else the folder in it that has the images, as Kaggle's "train" does.
fs::path find_image_root(const fs::path& file, const Strings& paths) {
  const auto has_images = [&](const fs::path& folder) {
    std::error_code unknown;
    for (std::size_t row = 0; row < std::min<std::size_t>(paths.size(), 16); ++row) {
      if (exists(folder / paths[row], unknown)) return true;
    }
    return false;
  };
  fs::path folder = fs::absolute(file).parent_path();
  if (has_images(folder)) return folder;
  std::vector<std::string> found = list_folder(folder).folders;
  std::erase_if(found, [&](const std::string& name) { return !has_images(folder / name); });
  if (found.empty()) return folder;
  const std::string message = list_text(std::vector<std::string_view>(found.begin(), found.end()));
  const std::optional<std::string_view> split = split_in_name(file.filename().native());
  if (found.size() > 1 && split) {
    std::erase_if(found, [&](const std::string& name) { return split_in_name(name) != split; });
  }
  if (found.size() == 1) return folder / found[0];
  fail<DataError>("{}: its images could be those in any of {}; put the folder in the paths",
                  file.native(), message);
}

std::optional<Labels> labels_of(const ListedRows& list, const TableReader& table,
                                const std::vector<std::string>& classes) {
  const auto place = [&](std::size_t row) {
    return fmt::format("{}: line {}", table.path(), list.lines[row]);
  };
  for (std::size_t row = 0; row < list.labels.size(); ++row) {
    if (list.labels[row].empty()) continue;
    return labels_from_texts(list.labels, classes, place, table.separator());
  }
  return std::nullopt;
}

Dataset open_rows(TableReader& table, const TableHeading& heading, const OpenOptions& options,
                  const ImageListOptions& list_options) {
  const fs::path file = table.path();
  ListedSplits splits = read_list(table, heading, find_columns(table, heading, list_options));
  std::set<std::string_view> available;
  for (const auto& [name, rows] : splits) available.insert(name);
  const std::string split = choose_usual_split(file, options, available);
  std::vector<std::string> classes = options.classes;
  if (classes.empty() && split != "train" && splits.contains("train")) {
    if (auto training = labels_of(splits["train"], table, {})) classes = training->classes;
  }
  ListedRows& list = splits[split];
  const fs::path root =
      list_options.root.empty() ? find_image_root(file, list.paths) : list_options.root;
  std::optional<Labels> labels = labels_of(list, table, classes);
  return open_image_files(root, std::move(list.paths), std::move(labels), options);
}

/// Nothing, for a text that lists no images.
std::optional<Dataset> try_list(const fs::path& path, const OpenOptions& options,
                                const ImageListOptions& list_options) {
  // Further down than a header and some notes reach, a file's name is just a cell of a table.
  constexpr std::size_t most_wide_rows = 10;
  std::size_t wide_rows = 0;
  const auto is_data = [&](const TableRow& row) {
    if (row.filled_width() > 1) ++wide_rows;
    return wide_rows <= most_wide_rows && std::ranges::any_of(row.cells, has_image_extension);
  };
  TableReader table(path, options.table.separator);
  if (const auto heading = table.read_heading(is_data)) {
    return open_rows(table, *heading, options, list_options);
  }
  if (options.table.separator || wide_rows >= 2) return std::nullopt;
  // Caffe's lists have a space between a path and its label.
  TableReader spaced(path, ' ');
  const auto is_pair = [](const TableRow& row) {
    return row.filled_width() == 2 && has_image_extension(row.cells[0]);
  };
  if (const auto heading = spaced.read_heading(is_pair)) {
    return open_rows(spaced, *heading, options, list_options);
  }
  return std::nullopt;
}

Dataset open_list(const fs::path& path, const OpenOptions& options,
                  const ImageListOptions& list_options) {
  if (auto dataset = try_list(path, options, list_options)) return std::move(*dataset);
  fail<DataError>(
      "{}: the table lists no images; expected a column of paths such as images/cat.jpg",
      path.native());
}

}  // namespace

std::optional<Dataset> try_open_image_list(const fs::path& path, const OpenOptions& options) {
  const TableOptions& table = options.table;
  if (!table.layout.empty() || !table.text_columns.empty() || !is_text_file(path)) return {};
  return try_list(path, options, {.label_column = table.target});
}

}  // namespace detail

ImageList::ImageList(const std::filesystem::path& file, const OpenOptions& options,
                     const ImageListOptions& list_options)
    : Dataset(detail::open_list(file, options, list_options)) {}

}  // namespace headrace
