#include "datasets/folder/walk.h"

#include <algorithm>
#include <set>

#include "src/base/core/fail.h"
#include "src/codecs/formats.h"
#include "src/system/remote/location.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_nesting = 100;

/// Without a loop, links can still multiply the ways to a folder at every level.
constexpr int most_ways_to_a_folder = 1000;

/// A walk that has not ended at its first `count` entries fetches this many more at once.
std::size_t entries_ahead(std::size_t count) {
  return 1 + 8 * count;
}

// Only the local file system has links. What it does not know is taken as it is.

std::string real_path(const fs::path& folder) {
  std::error_code unknown;
  const fs::path real = is_url(folder) ? folder : fs::canonical(folder, unknown);
  return (unknown ? folder : real) / "";
}

bool is_link(const fs::path& path) {
  std::error_code unknown;
  return !is_url(path) && fs::is_symlink(path, unknown);
}

bool is_image_by_content(const std::shared_ptr<const Storage>& storage, const fs::path& path) {
  // Among objects there are no pipes or broken links.
  if (!is_url(path) && !is_file(path, {.storage = storage})) return false;
  try {
    const std::unique_ptr<ByteSource> file = storage->open(path);
    const std::string start = read_text(*file, 0, std::min(signature_bytes, file->size()));
    return starts_as_image({reinterpret_cast<const std::uint8_t*>(start.data()), start.size()});
  } catch (const IoError&) {
    return true;  // It then fails when it is read, instead of going missing.
  }
}

/// A link to one of the folders on the way, or to what holds one, is a loop.
bool is_loop(const std::string& real, std::span<const std::string> above) {
  return std::ranges::any_of(above,
                             [&](const std::string& folder) { return folder.starts_with(real); });
}

}  // namespace

class StorageTree::Walk {
 public:
  Walk(const StorageTree& tree, const fs::path& root, VisitFile visit)
      : tree_(tree), root_(root), visit_(visit) {}

  /// `prefix` is the folder's path from the root.
  bool enter(const Place& place, const std::string& prefix) {
    check_limits(place);
    Folder& folder = tree_.folder_at(place);
    const std::vector<std::string>& files = folder.contents->files;
    for (std::size_t index = 0; index < files.size(); ++index) {
      if (!visit_(prefix + files[index], tree_.is_image(place, folder, index))) return false;
    }
    above_.push_back(place.real);
    std::vector<Place> inner = places_in(place, folder);
    std::erase_if(inner, [&](const Place& one) { return is_loop(one.real, above_); });
    for (std::size_t index = 0, listed = 0; index < inner.size(); ++index) {
      if (index == listed) {
        listed = std::min(inner.size(), index + entries_ahead(index));
        tree_.list_all(std::span(inner).subspan(index, listed - index));
      }
      if (!enter(inner[index], prefix + inner[index].path.filename().native() + '/')) return false;
    }
    above_.pop_back();
    return true;
  }

 private:
  void check_limits(const Place& place) {
    if (above_.size() > deepest_nesting) {
      fail<DataError>("{}: folders may be nested up to {} deep", place.path.native(),
                      deepest_nesting);
    }
    if (++ways_[place.real] > most_ways_to_a_folder) {
      fail<DataError>("{}: links lead to {} in more than {} ways", root_.native(), place.real,
                      most_ways_to_a_folder);
    }
  }

  const StorageTree& tree_;
  const fs::path& root_;
  VisitFile visit_;
  /// The real paths of the folders on the way.
  std::vector<std::string> above_;
  std::map<std::string, int> ways_;
};

StorageTree::Place StorageTree::place_of(const fs::path& folder) const {
  const auto [found, is_new] = real_paths_.try_emplace(folder / "");
  if (is_new) found->second = real_path(folder);
  return {folder, found->second};
}

bool StorageTree::list_all(std::span<const Place> places) const {
  std::vector<std::pair<const Place*, Folder*>> wanted;
  std::set<const Folder*> seen;
  for (const Place& place : places) {
    Folder& folder = folders_[place.real];
    if (folder.contents || folder.error || !seen.insert(&folder).second) continue;
    wanted.emplace_back(&place, &folder);
  }
  bool has_failed = false;
  try {
    run_waiting_tasks(wanted.size(), [&](std::size_t index) {
      const auto [place, folder] = wanted[index];
      try {
        folder->contents = list_folder(place->path, options_);
      } catch (const IoError&) {
        folder->error = std::current_exception();
        throw;
      }
      for (const std::string& name : folder->contents->files) {
        folder->is_image.push_back(is_image_by_name(name));
      }
    });
  } catch (const IoError&) {
    has_failed = true;
  }
  std::erase_if(wanted, [](const auto& one) { return one.second->contents == nullptr; });
  follow_links(wanted);
  return !has_failed;
}

void StorageTree::follow_links(std::span<const std::pair<const Place*, Folder*>> listed) const {
  std::vector<std::pair<fs::path, std::string*>> inner;
  for (const auto& [place, folder] : listed) {
    folder->real_paths.reserve(folder->contents->folders.size());
    for (const std::string& name : folder->contents->folders) {
      std::string& real = folder->real_paths.emplace_back(place->real + name + '/');
      inner.emplace_back(place->path / name, &real);
    }
  }
  run_waiting_tasks(inner.size(), [&](std::size_t index) {
    const auto& [path, real] = inner[index];
    if (is_link(path)) *real = real_path(path);
  });
  for (const auto& [path, real] : inner) real_paths_.try_emplace(path / "", *real);
}

StorageTree::Folder& StorageTree::folder_at(const Place& place) const {
  Folder& folder = folders_[place.real];
  if (!folder.contents) list_all({&place, 1});
  if (folder.error) std::rethrow_exception(folder.error);
  return folder;
}

std::vector<StorageTree::Place> StorageTree::places_in(const Place& place, const Folder& folder) {
  std::vector<Place> places;
  for (std::size_t index = 0; index < folder.real_paths.size(); ++index) {
    const std::string& real = folder.real_paths[index];
    if (place.real.starts_with(real)) continue;
    places.push_back({place.path / folder.contents->folders[index], real});
  }
  return places;
}

void StorageTree::add_unknown_files(const Place& place, Folder& folder, std::size_t first,
                                    std::size_t most, std::vector<File>& files) {
  const std::size_t end = first + std::min(most, folder.is_image.size() - first);
  for (std::size_t index = first; index < end; ++index) {
    if (!folder.is_image[index]) files.push_back({&place, &folder, index});
  }
}

void StorageTree::recognise(std::span<const File> files) const {
  const std::shared_ptr<const Storage> storage = storage_of(options_);
  run_waiting_tasks(files.size(), [&](std::size_t task) {
    const auto [place, folder, index] = files[task];
    const fs::path path = place->path / folder->contents->files[index];
    folder->is_image[index] = is_image_by_content(storage, path);
  });
}

bool StorageTree::is_image(const Place& place, Folder& folder, std::size_t index) const {
  if (!folder.is_image[index]) {
    std::vector<File> files;
    add_unknown_files(place, folder, index, entries_ahead(index), files);
    recognise(files);
  }
  return *folder.is_image[index];
}

TreeFolder StorageTree::list(const fs::path& path) const {
  const Place place = place_of(path);
  Folder& folder = folder_at(place);
  TreeFolder listed;
  for (const Place& inner : places_in(place, folder))
    listed.folders.push_back(inner.path.filename());
  const std::vector<std::string>& files = folder.contents->files;
  for (std::size_t index = 0; index < files.size(); ++index) {
    (is_image(place, folder, index) ? listed.images : listed.other_files).push_back(files[index]);
  }
  return listed;
}

bool StorageTree::walk(const fs::path& root, VisitFile visit) const {
  return Walk(*this, root, visit).enter(place_of(root), "");
}

void StorageTree::list_ahead(const fs::path& root, std::size_t levels) const {
  std::vector<Place> level = {place_of(root)};
  // What holds a folder that has been seen may be a loop, and is left for the walk to judge.
  std::set<std::string> seen = {level[0].real};
  const auto holds_one_seen = [&](const std::string& real) {
    const auto next = seen.lower_bound(real);
    return next != seen.end() && next->starts_with(real);
  };
  for (std::size_t depth = 0; depth < std::min(levels, deepest_nesting); ++depth) {
    if (level.empty() || !list_all(level)) return;
    std::vector<File> unknown;
    std::vector<Place> next;
    for (const Place& place : level) {
      Folder& folder = folders_[place.real];
      if (folder.error) return;
      add_unknown_files(place, folder, 0, levels == all_levels ? SIZE_MAX : 1, unknown);
      for (Place& inner : places_in(place, folder)) {
        if (holds_one_seen(inner.real)) continue;
        seen.insert(inner.real);
        next.push_back(std::move(inner));
      }
    }
    recognise(unknown);
    level = std::move(next);
  }
}

}  // namespace headrace::detail
