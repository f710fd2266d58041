// Finds a list of images: a CSV, TSV or JSON Lines file with their paths or their bare ids.

#include <algorithm>
#include <map>

#include "datasets/annotated/coco.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/split_names.h"
#include "datasets/list/image_root.h"
#include "datasets/list/json_lines.h"
#include "datasets/list/list_columns.h"
#include "datasets/list/listed_rows.h"
#include "src/base/core/fail.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// Whether a row is one cell such as "7 images/7.jpg", of which only a word is an image's path.
bool needs_spaces(const fs::path& list, const TableRow& row, const fs::path& root,
                  const OpenOptions& options) {
  const std::string& cell = row.cells[0];
  const std::size_t space = cell.rfind(' ');
  if (row.filled_width() > 1 || space == std::string::npos) return false;
  return !is_beside_list(list, cell, root, options) &&
         is_beside_list(list, cell.substr(space + 1), root, options);
}

/// Opens a list whose images have their extensions; nothing if the text has no such paths.
std::optional<Dataset> try_paths(const fs::path& path, const OpenOptions& options,
                                 ListReading reading) {
  if (JsonLines::lists_images(path, options)) {
    JsonLines lines(path, options);
    pass_over(reading.account, "key", lines.nested_keys(), {});
    return open_rows(lines, lines.read_heading(), options, reading);
  }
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
                  !needs_spaces(path, heading->first_row, reading.options.root, options))) {
    return open_rows(table, *heading, options, reading);
  }
  if (options.table.separator || wide_rows >= 2) return std::nullopt;
  // Caffe's lists have a space between a path and its label.
  TableReader spaced(path, ' ', options);
  const auto is_spaced_data = [&](const TableRow& row) {
    if (heading) return std::ranges::any_of(row.cells, names_image);
    return row.filled_width() >= 2 && names_image(row.cells[0]);
  };
  if (const auto spaced_heading = spaced.read_heading(is_spaced_data)) {
    return open_rows(spaced, *spaced_heading, options, reading);
  }
  return std::nullopt;
}

std::optional<Dataset> try_list(const fs::path& path, const OpenOptions& options,
                                ListReading reading) {
  if (reading.options.label_column.empty()) reading.options.label_column = options.table.target;
  if (std::optional<Dataset> dataset = try_paths(path, options, reading)) return dataset;
  reading.ids = find_bare_ids(path, reading.options.root, options);
  if (!reading.ids) return std::nullopt;
  TableReader table(path, options.table.separator, options);
  const auto heading = table.read_heading([&](const TableRow& row) {
    return reading.ids->column < row.cells.size() &&
           reading.ids->is_id(row.cells[reading.ids->column]);
  });
  return heading ? std::optional(open_rows(table, *heading, options, reading)) : std::nullopt;
}

/// Hugging Face's file in a folder, which has the column `file_name`; or an empty path.
fs::path metadata_in(const fs::path& folder, const OpenOptions& options) {
  for (const char* name : {"metadata.csv", "metadata.jsonl"}) {
    if (!std::ranges::binary_search(list_folder(folder, options)->files, name)) continue;
    std::string start;
    TextFile(folder / name, options).read(start);
    if (start.find("file_name") < start.find('\n', start.find_first_not_of(" \r\n")))
      return folder / name;
  }
  return {};
}

Dataset open_list(const fs::path& file, const OpenOptions& options, ImageListOptions list_options) {
  const Opening opening(std::vector<fs::path>{file, list_options.root}, options);
  const fs::path& path = opening.path();
  list_options.root = opening.paths()[1];
  if (auto coco = try_coco_file(path, list_options.root, opening.options()))
    return std::move(*coco);
  if (auto dataset = try_list(path, opening.options(), {list_options})) return std::move(*dataset);
  fail<DataError>(
      "{}: the table lists no images; expected a column of paths such as images/cat.jpg, or "
      "of the names of images near it without their extensions",
      path.native());
}

}  // namespace

std::optional<Dataset> try_open_image_list(const fs::path& path, const OpenOptions& options) {
  const TableOptions& table = options.table;
  if (!table.layout.empty() || !table.text_columns.empty() || !is_text_file(path, options))
    return {};
  return try_list(path, options, {});
}

std::optional<Dataset> try_open_metadata_folder(const fs::path& path, const OpenOptions& options) {
  if (!is_folder(path, options)) return std::nullopt;
  if (const fs::path list = metadata_in(path, options); !list.empty()) {
    return try_list(list, options, {.has_split_folders = true});
  }
  std::map<std::string_view, fs::path> folders;
  std::set<std::string_view> available;
  for (const std::string& name : list_folder(path, options)->folders) {
    if (usual_split_name(name).empty()) continue;
    folders[usual_split_name(name)] = path / name;
    available.insert(usual_split_name(name));
  }
  const std::string_view split = usual_split_name(options.split.empty() ? "train" : options.split);
  const fs::path list = folders.contains(split) ? metadata_in(folders[split], options) : "";
  if (list.empty()) return std::nullopt;

  OpenOptions whole = options;
  whole.split.clear();
  const fs::path training =
      split != "train" && folders.contains("train") ? metadata_in(folders["train"], options) : "";
  const bool needs_classes = !training.empty() && whole.classes.empty();
  if (const auto all = needs_classes ? try_list(training, whole, {}) : std::nullopt) {
    const Schema& schema = all->schema();
    whole.classes = schema.classes;
    if (schema.contains("targets") && schema["targets"].dtype == DType::float32) {
      whole.table.task = schema.classes.empty() ? TableTask::regression : TableTask::tags;
    }
  }
  return try_list(list, whole, {.account = account_of_split({}, std::string(split), available)});
}

}  // namespace detail

ImageList::ImageList(const std::filesystem::path& file, const OpenOptions& options,
                     const ImageListOptions& list_options)
    : Dataset(detail::open_list(file, options, list_options)) {}

}  // namespace headrace
