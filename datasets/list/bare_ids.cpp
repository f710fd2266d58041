#include "datasets/list/bare_ids.h"

#include <algorithm>
#include <set>

#include "datasets/common/files.h"
#include "datasets/text/table_reader.h"
#include "headrace/paths.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/codecs/extensions.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

// These bound the search, wherever the table lies.
constexpr std::size_t most_folders_searched = 128;
constexpr std::size_t most_entries_seen = 64;
constexpr std::size_t most_rows_seen = 1000;
constexpr std::size_t most_columns_seen = 32;
constexpr std::size_t most_ids_tried = 16;

struct NearbyImages {
  /// From the table's folder.
  fs::path folder;
  fs::path extension;
};

/// A folder's first entries; none if it cannot be listed.
FolderContents first_entries(const Storage& storage, const fs::path& folder, std::size_t count) {
  const EnoughEntries enough{count};
  const Current<const EnoughEntries> limit(enough);
  try {
    return list_folder(storage, folder);
  } catch (const IoError&) {
    return {};
  }
}

/// In `top` and up to two folders down, by the first entries of each folder.
std::vector<NearbyImages> find_nearby_images(const Storage& storage, const fs::path& top) {
  std::vector<NearbyImages> found;
  std::vector<fs::path> level = {""};
  std::size_t folders_left = most_folders_searched - 1;
  for (int depth = 0; depth <= 2; ++depth) {
    std::vector<FolderContents> contents(level.size());
    run_waiting_tasks(level.size(), [&](std::size_t index) {
      const std::size_t most = depth == 0 ? most_rows_seen : most_entries_seen;
      contents[index] = first_entries(storage, top / level[index], most);
    });
    std::vector<fs::path> next;
    for (std::size_t index = 0; index < level.size(); ++index) {
      std::set<fs::path> extensions;
      for (const std::string& name : contents[index].files) {
        if (has_image_extension(name)) extensions.insert(fs::path(name).extension());
      }
      for (const fs::path& extension : extensions) found.push_back({level[index], extension});
      for (const std::string& name : contents[index].folders) {
        if (next.size() < folders_left) next.push_back(level[index] / name);
      }
    }
    folders_left -= next.size();
    level = std::move(next);
  }
  return found;
}

/// For each of the first columns, its first cells, without the row that may be a header.
std::vector<std::vector<std::string>> first_cells(TableReader& table) {
  std::vector<std::vector<std::string>> columns(most_columns_seen);
  TableRow row;
  for (std::size_t rows = 0; rows <= most_rows_seen && table.read(row); ++rows) {
    for (std::size_t at = 0; rows > 0 && at < std::min(row.cells.size(), columns.size()); ++at) {
      if (!row.cells[at].empty()) columns[at].push_back(row.cells[at]);
    }
  }
  return columns;
}

/// The first of a column's different cells, if it may hold ids. Ages would match "20.jpg", and
/// classes a picture of each, so numbers must never repeat, and words must be many.
std::vector<std::string> possible_ids(const std::vector<std::string>& cells) {
  std::set<std::string_view> seen;
  std::vector<std::string> ids;
  for (const std::string& cell : cells) {
    if (seen.insert(cell).second && ids.size() < most_ids_tried) ids.push_back(cell);
  }
  const auto is_number = [](const std::string& id) {
    return id.size() < 6 && parse_cell_number(id).has_value();
  };
  const bool may_be_ids = std::ranges::all_of(ids, is_number)
                              ? seen.size() == cells.size()
                              : ids.size() == most_ids_tried || 2 * seen.size() > cells.size();
  return may_be_ids && ids.size() > 1 ? ids : std::vector<std::string>();
}

/// An id that has an image in `folder`, if three in four have.
std::optional<std::string> id_with_image(const std::vector<std::string>& ids,
                                         const fs::path& folder, const fs::path& extension,
                                         const OpenOptions& options) {
  std::optional<std::string> found;
  std::size_t misses = 0;
  for (const std::string& id : ids) {
    if (describe(folder / (id + extension.native()), options)) {
      if (!found) found = id;
    } else if (4 * ++misses > ids.size()) {
      return std::nullopt;
    }
  }
  return found;
}

}  // namespace

void refuse_bare_ids(const fs::path& path, const OpenOptions& options) {
  if (!options.table.layout.empty() || !is_text_file(path, options)) return;
  // Other storage cannot cut a listing short, and the table may lie beside a million images.
  if (is_remote(path) && !path.native().starts_with("s3://")) return;
  const fs::path top = absolute_path(path).parent_path();
  const std::vector<NearbyImages> nearby = find_nearby_images(*storage_of(options), top);
  if (nearby.empty()) return;
  TableReader table(path, options.table.separator, options);
  for (const std::vector<std::string>& cells : first_cells(table)) {
    const std::vector<std::string> ids = possible_ids(cells);
    run_waiting_tasks(ids.empty() ? 0 : nearby.size(), [&](std::size_t index) {
      const auto& [folder, extension] = nearby[index];
      const std::optional<std::string> id = id_with_image(ids, top / folder, extension, options);
      if (!id) return;
      fail<DataError>(
          "{}: its ids name images, as {} does {}, and bare ids are not read as paths; add the "
          "extension '{}' to each id to read the images, or give --format table to read the table "
          "without them",
          path.native(), quoted_cell(*id), (folder / (*id + extension.native())).native(),
          extension.native());
    });
  }
}

}  // namespace headrace::detail
