#include "datasets/list/image_root.h"

#include <algorithm>

#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/system/files/folder.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_paths_tried = 16;

bool has_listed_image(const fs::path& folder, const Strings& paths) {
  std::error_code unknown;
  for (std::size_t row = 0; row < std::min(paths.size(), most_paths_tried); ++row) {
    if (exists(folder / paths[row], unknown)) return true;
  }
  return false;
}

/// The folders from which some of the first paths are found.
std::vector<fs::path> roots_with_images(const fs::path& list, const Strings& paths,
                                        const fs::path& given) {
  const fs::path folder = given.empty() ? fs::absolute(list).parent_path() : given;
  if (has_listed_image(folder, paths)) return {folder};
  if (!given.empty()) return {};
  std::vector<fs::path> roots;
  for (const std::string& name : list_folder(folder).folders) {
    if (has_listed_image(folder / name, paths)) roots.push_back(folder / name);
  }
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

fs::path find_image_root(const fs::path& list, Strings& paths, const fs::path& given) {
  std::vector<fs::path> roots = roots_with_images(list, paths, given);
  if (roots.empty() && paths[0].starts_with('/')) {
    Strings relative = without_leading_slashes(paths);
    roots = roots_with_images(list, relative, given);
    if (!roots.empty()) paths = std::move(relative);
  }
  if (roots.empty()) return given.empty() ? fs::absolute(list).parent_path() : given;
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

bool is_beside_list(const fs::path& list, std::string_view path, const fs::path& given) {
  Strings paths;
  paths.push_back(path);
  return !roots_with_images(list, paths, given).empty();
}

}  // namespace headrace::detail
