#include "datasets/list/image_root.h"

#include <algorithm>

#include "datasets/common/files.h"
#include "datasets/common/image_files.h"
#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/system/remote/location.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_paths_tried = 16;

bool has_listed_image(const fs::path& folder, const Strings& paths, const OpenOptions& options) {
  for (std::size_t row = 0; row < std::min(paths.size(), most_paths_tried); ++row) {
    // A URL is whole, so no request is spent on finding that out.
    if (is_listed_url(paths[row]) || describe(path_within(folder, paths[row]), options))
      return true;
  }
  return false;
}

std::vector<std::string> folders_in(const fs::path& folder, const OpenOptions& options) {
  try {
    return list_folder(folder, options)->folders;
  } catch (const IoError&) {
    // A web server lists nothing. Reading an image then says where it was sought.
    if (is_url(folder)) return {};
    throw;
  }
}

/// The folders from which some of the first paths are found.
std::vector<fs::path> roots_with_images(const fs::path& list, const Strings& paths,
                                        const fs::path& given, const OpenOptions& options) {
  const fs::path folder = given.empty() ? absolute_path(list).parent_path() : given;
  if (has_listed_image(folder, paths, options)) return {folder};
  if (!given.empty()) return {};
  std::vector<fs::path> roots;
  for (const std::string& name : folders_in(folder, options)) roots.push_back(folder / name);
  run_waiting_tasks(roots.size(), [&](std::size_t index) {
    if (!has_listed_image(roots[index], paths, options)) roots[index].clear();
  });
  std::erase(roots, fs::path());
  return roots;
}

Strings without_leading_slashes(const Strings& paths) {
  Strings relative;
  for (std::size_t row = 0; row < paths.size(); ++row) {
    relative.push_back(paths[row].substr(paths[row].starts_with('/') ? 1 : 0));
  }
  return relative;
}

}  // namespace

fs::path find_image_root(const fs::path& list, Strings& paths, const fs::path& given,
                         const OpenOptions& options) {
  std::vector<fs::path> roots = roots_with_images(list, paths, given, options);
  if (roots.empty() && paths[0].starts_with('/')) {
    Strings relative = without_leading_slashes(paths);
    roots = roots_with_images(list, relative, given, options);
    if (!roots.empty()) paths = std::move(relative);
  }
  if (roots.empty()) return given.empty() ? absolute_path(list).parent_path() : given;
  if (roots.size() == 1) return roots[0];

  std::vector<std::string> names;
  names.reserve(roots.size());
  for (const fs::path& root : roots) names.push_back(root.filename());
  const std::optional<std::string_view> split = split_in_name(list.filename().native());
  std::erase_if(roots, [&](const fs::path& root) {
    return !split || split_in_name(root.filename().native()) != split;
  });
  if (roots.size() == 1) return roots[0];
  fail<DataError>("{}: its images could be those in any of {}; name the folder with --root",
                  list.native(),
                  list_text(std::vector<std::string_view>(names.begin(), names.end())));
}

bool is_beside_list(const fs::path& list, std::string_view path, const fs::path& given,
                    const OpenOptions& options) {
  Strings paths;
  paths.push_back(path);
  return !roots_with_images(list, paths, given, options).empty();
}

}  // namespace headrace::detail
