#include "datasets/list/bare_ids.h"

#include <algorithm>
#include <functional>
#include <set>

#include "datasets/common/files.h"
#include "datasets/common/role_words.h"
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
  /// The images' folder, relative to the table's.
  fs::path folder;
  std::set<fs::path> extensions;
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

/// The folders with images, in `top` and some levels down, judging by the first entries of each.
std::vector<NearbyImages> find_nearby_images(const Storage& storage, const fs::path& top,
                                             int levels) {
  std::vector<NearbyImages> found;
  std::vector<fs::path> level = {""};
  std::size_t folders_left = most_folders_searched - 1;
  for (int depth = 0; depth <= levels; ++depth) {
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
      if (!extensions.empty()) found.push_back({level[index], extensions});
      for (const std::string& name : contents[index].folders) {
        if (next.size() < folders_left) next.push_back(level[index] / name);
      }
    }
    folders_left -= next.size();
    level = std::move(next);
  }
  return found;
}

struct FirstCells {
  std::size_t column = 0;
  /// The column's cell in the first row, which may be a header.
  std::string name{};
  std::vector<std::string> cells{};
};

std::vector<FirstCells> first_cells(TableReader& table) {
  std::vector<FirstCells> columns;
  TableRow row;
  for (std::size_t rows = 0; rows <= most_rows_seen && table.read(row); ++rows) {
    for (std::size_t at = 0; at < std::min(row.cells.size(), most_columns_seen); ++at) {
      if (at == columns.size()) {
        columns.push_back({at, row.cells[at]});
      } else if (!row.cells[at].empty()) {
        columns[at].cells.push_back(row.cells[at]);
      }
    }
  }
  return columns;
}

bool is_small_number(const std::string& id) {
  return id.size() < 6 && parse_cell_number(id).has_value();
}

/// Any column that counts the rows matches pictures that are numbered, so its name must tell.
enum class IdSign { own_cells, named_for_images, named_id, none };

IdSign sign_of_ids(const FirstCells& column) {
  if (!std::ranges::all_of(column.cells, is_small_number)) return IdSign::own_cells;
  const auto is_named = [&](std::string_view words) {
    const auto is_one = [&](std::string_view word) { return is_among(word, words); };
    return std::ranges::any_of(words_in_name(column.name), is_one);
  };
  if (is_named(" image imageid img photo picture file filename name "))
    return IdSign::named_for_images;
  return is_named(" id ") || is_small_number(column.name) ? IdSign::named_id : IdSign::none;
}

/// The first of a column's different cells, if it may hold ids. Ages would match "20.jpg", and
/// classes a picture of each, so numbers must never repeat, and words must be many.
std::vector<std::string> possible_ids(const std::vector<std::string>& cells) {
  std::set<std::string_view> seen;
  std::vector<std::string> ids;
  for (const std::string& cell : cells) {
    if (seen.insert(cell).second && ids.size() < most_ids_tried) ids.push_back(cell);
  }
  const bool may_be_ids = std::ranges::all_of(ids, is_small_number)
                              ? seen.size() == cells.size()
                              : ids.size() == most_ids_tried || 2 * seen.size() > cells.size();
  return may_be_ids && ids.size() > 1 ? ids : std::vector<std::string>();
}

/// Whether three in four of the ids have an image in `folder`, with any of its extensions.
bool have_images(const std::vector<std::string>& ids, const fs::path& folder,
                 const std::set<fs::path>& extensions, const OpenOptions& options) {
  std::size_t misses = 0;
  for (const std::string& id : ids) {
    const auto is_there = [&](const fs::path& extension) {
      return describe(folder / (id + extension.native()), options).has_value();
    };
    if (std::ranges::none_of(extensions, is_there) && 4 * ++misses > ids.size()) return false;
  }
  return true;
}

std::string words_of(const NearbyImages* images) {
  std::string words = images->folder;
  std::ranges::replace(words, '/', ' ');
  return words;
}

/// Each split may number its images from 0, so that small numbers match another's by chance.
void expect_same_split(const fs::path& table, const NearbyImages& images) {
  const std::optional<std::string_view> own = split_in_name(table.filename().native());
  if (!own || split_in_name(words_of(&images)).value_or(*own) == *own) return;
  fail<DataError>(
      "{}: its ids match the images in '{}', which is named for another split; name their folder "
      "with --root, or give --format table to read the table without them",
      table.native(), images.folder.native());
}

/// Of several, not those of annotations, nor of another split than the table is named for.
const NearbyImages& choose_folder(const fs::path& table, std::vector<const NearbyImages*> matches) {
  const auto keep_only = [&](const auto& is_likely) {
    if (std::ranges::any_of(matches, is_likely)) std::erase_if(matches, std::not_fn(is_likely));
  };
  keep_only([&](const NearbyImages* images) { return !has_annotation_word(words_of(images)); });
  if (const std::optional<std::string_view> split = split_in_name(table.filename().native())) {
    keep_only([&](const NearbyImages* images) { return split_in_name(words_of(images)) == split; });
  }
  if (matches.size() == 1) return *matches[0];
  fail<DataError>(
      "{}: its ids name images in both '{}' and '{}'; name the folder with --root, or give "
      "--format table to read the table without them",
      table.native(), matches[0]->folder.native(), matches[1]->folder.native());
}

BareIds with_extensions(BareIds ids, const fs::path& table, const OpenOptions& options) {
  for (const std::string& name : list_folder(ids.folder, options)->files) {
    if (!has_image_extension(name)) continue;
    const std::size_t dot = name.rfind('.');
    const auto [other, is_new] = ids.extensions.try_emplace(name.substr(0, dot), name.substr(dot));
    if (is_new) continue;
    fail<DataError>("{}: the id {} could be {} or {}; give each id its extension", table.native(),
                    quoted_cell(other->first), other->first + other->second, name);
  }
  return ids;
}

}  // namespace

std::optional<BareIds> find_bare_ids(const fs::path& path, const fs::path& root,
                                     const OpenOptions& options) {
  // Other storage cannot cut a listing short, and the table may lie beside a million images.
  if (root.empty() && is_remote(path) && !path.native().starts_with("s3://")) return std::nullopt;
  const fs::path top = root.empty() ? absolute_path(path).parent_path() : root;
  const std::vector<NearbyImages> nearby =
      find_nearby_images(*storage_of(options), top, root.empty() ? 2 : 0);
  if (nearby.empty()) return std::nullopt;
  TableReader table(path, options.table.separator, options);
  std::vector<FirstCells> columns = first_cells(table);
  std::ranges::stable_sort(columns, {}, sign_of_ids);
  for (const FirstCells& column : columns) {
    if (sign_of_ids(column) == IdSign::none) break;
    const std::vector<std::string> ids = possible_ids(column.cells);
    std::vector<const NearbyImages*> matches(ids.empty() ? 0 : nearby.size());
    run_waiting_tasks(matches.size(), [&](std::size_t index) {
      const auto& [folder, extensions] = nearby[index];
      if (have_images(ids, top / folder, extensions, options)) matches[index] = &nearby[index];
    });
    std::erase(matches, nullptr);
    if (matches.empty()) continue;
    const NearbyImages& images = choose_folder(path, matches);
    if (std::ranges::all_of(ids, is_small_number)) expect_same_split(path, images);
    return with_extensions({column.column, top / images.folder, *images.extensions.begin()}, path,
                           options);
  }
  return std::nullopt;
}

}  // namespace headrace::detail
