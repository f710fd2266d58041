#include "datasets/list/listed_rows.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/held_column.h"
#include "datasets/common/image_files.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/split_names.h"
#include "datasets/common/text_labels.h"
#include "datasets/list/image_root.h"
#include "datasets/list/image_versions.h"
#include "datasets/list/list_columns.h"
#include "datasets/list/listed_tags.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"
#include "src/system/remote/url.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed_images = 100'000'000;

/// The cells that matter, of one split's rows.
struct ListedRows {
  Strings paths;
  Strings labels;
  Strings captions;
  /// The paths in each of `ListColumns::pictures`.
  std::vector<Strings> pictures;
  std::vector<std::size_t> lines;
  /// For each row, a hash of what it says about its image.
  std::vector<std::size_t> contents;
};

using ListedSplits = std::map<std::string, ListedRows>;

void expect_image_path(const RowReader& table, const TableRow& row, std::size_t column) {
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

std::string split_of_row(const RowReader& table, const TableRow& row, std::size_t column) {
  const std::string& cell = row.cells[column];
  if (is_missing(cell)) table.fail_at(row.first_line, "the split is missing");
  const std::string plain = plain_label(cell);
  return usual_split_name(plain).empty() ? cell : std::string(usual_split_name(plain));
}

/// The numbers of the flags that are 1, as one label.
std::string flagged_tags(const RowReader& table, const TableHeading& heading,
                         const ListColumns& columns, const TableRow& row) {
  std::string tags = "|";
  for (std::size_t tag = 0; tag < columns.flags.size(); ++tag) {
    const std::size_t column = columns.flags[tag];
    const std::optional<double> flag = parse_cell_number(row.cells[column]);
    if (flag == 1) tags += std::to_string(tag) + '|';
    if (flag == 1 || flag == 0 || flag == -1 || row.cells[column].empty()) continue;
    table.fail_at(row.first_line, fmt::format("expected 1, 0 or -1 for the tag {}, got {}",
                                              quoted_cell(heading.column_name(column)),
                                              quoted_cell(row.cells[column])));
  }
  return tags;
}

std::string split_of_path(const fs::path& path) {
  for (const fs::path& folder : path.parent_path()) {
    const std::string_view split = usual_split_name(folder.native());
    if (!split.empty()) return std::string(split);
  }
  return "train";
}

void add_annotations(const RowReader& table, const ListColumns& columns, TableRow& row,
                     ListedRows& list) {
  if (columns.caption) list.captions.push_back(row.cells[*columns.caption]);
  list.pictures.resize(columns.pictures.size());
  for (std::size_t number = 0; number < columns.pictures.size(); ++number) {
    const std::size_t column = columns.pictures[number].first;
    expect_image_path(table, row, column);
    std::ranges::replace(row.cells[column], '\\', '/');
    list.pictures[number].push_back(row.cells[column]);
  }
}

ListedSplits read_list(RowReader& table, const TableHeading& heading, const ListColumns& columns,
                       const ListReading& reading) {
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
    if (reading.ids) reading.ids->add_extension(row.cells[columns.path]);
    expect_image_path(table, row, columns.path);
    if (++rows > most_listed_images) {
      table.fail_at(row.first_line, "a list may have up to 100,000,000 images");
    }
    const std::string_view label = columns.label ? row.cells[*columns.label] : std::string_view();
    if (may_be_row && !label.empty() && label == header.cells[*columns.label]) {
      expect_image_path(table, header, columns.path);
    }
    std::ranges::replace(row.cells[columns.path], '\\', '/');
    const std::string usual =
        reading.has_split_folders ? split_of_path(row.cells[columns.path]) : "train";
    ListedRows& list = splits[columns.split ? split_of_row(table, row, *columns.split) : usual];
    add_annotations(table, columns, row, list);
    list.paths.push_back(row.cells[columns.path]);
    list.labels.push_back(columns.flags.empty() ? label
                                                : flagged_tags(table, heading, columns, row));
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

/// Refuses an image in several rows that differ, as lists of boxes and of tags have.
void refuse_repeated_images(const ListedRows& list, const RowReader& table) {
  std::unordered_map<std::string_view, std::size_t> first_rows(list.paths.size());
  for (std::size_t row = 0; row < list.paths.size(); ++row) {
    const std::size_t first = first_rows.try_emplace(list.paths[row], row).first->second;
    if (list.contents[first] == list.contents[row]) continue;
    table.fail_at(list.lines[row],
                  fmt::format("{} is on line {} too, with other cells, as in a list of boxes or "
                              "tags; give --task tags to join the rows' labels, or if each row is "
                              "an example of its own, say what its label is with --task",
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

/// Makes one row of all that name an image, with the tags of each.
ListedRows with_rows_joined(const ListedRows& list) {
  std::unordered_map<std::string_view, std::size_t> places(list.paths.size());
  ListedRows joined;
  std::vector<std::string> labels;
  for (std::size_t row = 0; row < list.paths.size(); ++row) {
    const auto [place, is_new] = places.try_emplace(list.paths[row], labels.size());
    if (is_new) {
      joined.paths.push_back(list.paths[row]);
      joined.lines.push_back(list.lines[row]);
      labels.emplace_back(list.labels[row]);
    } else if (labels[place->second] != list.labels[row]) {
      labels[place->second].append("|").append(list.labels[row]);
    }
  }
  for (const std::string& label : labels) joined.labels.push_back(label);
  return joined;
}

/// A column's labels or its tags, or neither if it is empty.
struct ListedTargets {
  std::optional<Labels> labels{};
  Annotations tags{};

  const std::vector<std::string>& classes() const {
    return labels ? labels->classes : tags.classes;
  }
};

ListedTargets targets_of(const ListedRows& list, const RowReader& table, const std::string& column,
                         const OpenOptions& options) {
  const auto place = [&](std::size_t row) {
    return fmt::format("{}: line {}", table.path(), list.lines[row]);
  };
  for (std::size_t row = 0; row < list.labels.size(); ++row) {
    if (list.labels[row].empty()) continue;
    if (holds_tags(list.labels, options)) return {.tags = read_tags(list.labels, options, place)};
    return {naming_target("the column " + quoted_cell(column), [&] {
      return labels_from_texts(list.labels, options, place, table.separator());
    })};
  }
  return {};
}

/// Unless classes are given, they are the training split's.
ListedTargets targets_of_split(const ListedSplits& splits, const std::string& split,
                               const RowReader& table, const std::string& column,
                               OpenOptions options) {
  if (options.classes.empty() && split != "train" && splits.contains("train")) {
    const ListedTargets training = targets_of(splits.at("train"), table, column, options);
    options.classes = training.classes();
    if (training.labels && options.classes.empty()) options.table.task = TableTask::regression;
    if (!training.tags.sources.empty()) options.table.task = TableTask::tags;
  }
  return targets_of(splits.at(split), table, column, options);
}

/// Tags that have a column each are in the columns' order, unless classes are given.
Annotations tags_of_flags(const ListedRows& list, const RowReader& table,
                          const TableHeading& heading, const ListColumns& columns,
                          const OpenOptions& options) {
  OpenOptions numbered{.table = {.task = TableTask::tags}};
  std::vector<std::string> names;
  for (const std::size_t column : columns.flags) {
    numbered.classes.push_back(std::to_string(names.size()));
    names.push_back(heading.column_name(column));
  }
  if (!options.classes.empty() && options.classes != names) {
    fail<DataError>("{}: its columns of tags are not the classes, in their order", table.path());
  }
  const auto place = [&](std::size_t /*row*/) { return table.path(); };
  return {read_tags(list.labels, numbered, place).sources, names};
}

std::shared_ptr<const Column> captions_of(const ListedRows& list) {
  const auto captions = caption_column();
  for (std::size_t row = 0; row < list.captions.size(); ++row) captions->add(list.captions[row]);
  return captions;
}

/// Adds the other columns of image files, whose paths start from `root` or wherever they are found.
void add_pictures(ListedRows& list, const TableHeading& heading, const ListColumns& columns,
                  const fs::path& file, const fs::path& root, const OpenOptions& options,
                  Annotations& annotations) {
  std::set<std::string> names{"features", "targets", "caption"};
  for (std::size_t number = 0; number < columns.pictures.size(); ++number) {
    const auto [column, kind] = columns.pictures[number];
    const bool is_map = kind == SourceKind::mask || kind == SourceKind::depth;
    std::string name = is_map ? std::string(to_string(kind)) : heading.column_name(column);
    if (!names.insert(name).second) name += fmt::format("_{}", column);
    Strings& paths = list.pictures[number];
    const bool is_there = is_beside_list(file, paths[0], root, options);
    const fs::path own_root = find_image_root(file, paths, is_there ? root : fs::path(), options);
    annotations.sources.insert(annotations.sources.begin() + number,
                               picture_files(name, kind, own_root, std::move(paths), options));
  }
}

}  // namespace

Dataset open_rows(RowReader& table, TableHeading heading, const OpenOptions& options,
                  const ListReading& reading) {
  const fs::path file = table.path();
  const TableTask task = options.table.task;
  align_header(table, heading);
  ListColumns columns =
      find_columns(table, heading, reading.options, options,
                   reading.ids ? std::optional(reading.ids->column) : std::nullopt);
  ListedSplits splits = read_list(table, heading, columns, reading);
  std::set<std::string_view> available;
  for (auto& [name, rows] : splits) {
    available.insert(name);
    if (task == TableTask::tags && !columns.caption && columns.pictures.empty())
      rows = with_rows_joined(rows);
  }
  const std::string split = choose_usual_split(file, options, available);
  ListedRows& list = splits[split];

  Account account =
      reading.account.splits.empty() ? account_of_split({}, split, available) : reading.account;
  account.format = "image_list";
  account.passed_over = reading.account.passed_over;
  account.encoding = table.encoding();
  ListedTargets targets;
  if (!columns.flags.empty()) {
    targets.tags = tags_of_flags(list, table, heading, columns, options);
  } else if (columns.label && counts_rows(list, heading, columns)) {
    columns.unread.push_back(*columns.label);
  } else if (columns.label) {
    const std::string column = heading.column_name(*columns.label);
    targets = targets_of_split(splits, split, table, column, options);
    if (targets.labels || !targets.classes().empty()) account.target = column;
  }
  if (task == TableTask::automatic && options.classes.empty() &&
      (columns.label || !columns.caption)) {
    refuse_repeated_images(list, table);
  }
  std::vector<std::string> unread;
  unread.reserve(columns.unread.size());
  for (const std::size_t column : columns.unread) unread.push_back(heading.column_name(column));
  pass_over(account, "column", unread, "--target reads one as the labels");

  const fs::path root = find_image_root(
      file, list.paths, reading.ids ? reading.ids->folder : reading.options.root, options);
  Annotations annotations = std::move(targets.tags);
  if (columns.caption) annotations.sources.insert(annotations.sources.begin(), captions_of(list));
  add_pictures(list, heading, columns, file, root, options, annotations);
  ImageCheck check = refusing_replaced_images(root, list.paths, options);
  return open_image_files(root, std::move(list.paths), std::move(targets.labels),
                          std::move(account), options, std::move(check), std::move(annotations));
}

}  // namespace headrace::detail
