#include "datasets/folder/split_folders.h"

#include <algorithm>
#include <map>

#include "datasets/common/choose_split.h"
#include "datasets/common/split_names.h"
#include "datasets/folder/class_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

bool has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// Whether the images under `folder` fall into several classes, by their folders or their names.
bool has_own_classes(const ImageTree& tree, const fs::path& folder) {
  std::optional<std::string> first;
  return !tree.walk(folder, [&](std::string_view path, bool is_image) {
    if (!is_image) return true;
    if (!first) first = path;
    const auto folder_of = [](std::string_view file) {
      return file.substr(0, file.rfind('/') + 1);
    };
    return folder_of(path) == folder_of(*first) && class_in_name(path) == class_in_name(*first);
  });
}

/// The one folder that holds images, if there is just one.
std::optional<std::string> sole_folder(const ImageTree& tree, const fs::path& folder,
                                       const std::vector<std::string>& names) {
  std::optional<std::string> found;
  for (const std::string& name : names) {
    if (!tree.holds_images(folder / name)) continue;
    if (found) return std::nullopt;
    found = name;
  }
  return found;
}

/// Whether two names differ only in the split that they name, as "seg_train" and "seg_test" do.
bool differ_only_in_split(const std::vector<std::string>& names) {
  std::map<std::string, std::string_view> split_with;
  return std::ranges::any_of(names, [&](const std::string& name) {
    const auto [split, rest] = parse_split_name(name);
    return split_with.emplace(rest, split).first->second != split;
  });
}

/// Whether the folders in `folder`, which are `names`, are splits, and not classes or wrappers.
bool is_divided(const ImageTree& tree, const fs::path& folder,
                const std::vector<std::string>& names, const OpenOptions& options) {
  std::vector<std::string> splits = names;
  std::erase_if(splits, [&](const std::string& name) {
    return !split_in_name(name) || !tree.holds_images(folder / name);
  });
  const auto is_class = [&](const std::string& name) { return has(options.classes, name); };
  if (splits.size() > 1 && differ_only_in_split(splits)) {
    const auto is_other = [&](const std::string& name) {
      return !has(splits, name) && tree.holds_images(folder / name);
    };
    if (std::ranges::all_of(splits, is_class)) return false;
    const auto is_usual = [](const std::string& name) { return !usual_split_name(name).empty(); };
    if (std::ranges::count_if(splits, is_usual) > 1) return true;
    // Among many classes, two may happen to have such names.
    if (std::ranges::count_if(names, is_other) <= std::ssize(splits)) return true;
  }
  std::erase_if(splits, [](const std::string& name) { return usual_split_name(name).empty(); });
  if (splits.size() != 1) return !splits.empty();
  const std::string& name = splits[0];
  if (!is_class(name) && sole_folder(tree, folder, names)) return true;
  // "train" beside "car" and "bus" is a class, but not if it has classes of its own.
  return usual_split_name(name) == "train" && has_own_classes(tree, folder / name);
}

/// Those of `names` that may be the split of this usual name. One called just that is the only one.
std::vector<std::string_view> folders_for(std::string_view split,
                                          const std::vector<std::string>& names) {
  if (split.empty()) return {};
  const auto usual = std::ranges::find(names, split, usual_split_name);
  if (usual != names.end()) return {*usual};
  std::vector<std::string_view> found;
  for (const std::string& name : names) {
    if (split_in_name(name) == split) found.push_back(name);
  }
  return found;
}

/// Which of a divided folder's `names` is asked for: "valid" finds "val", and "test" finds "test1".
std::string choose_folder(const fs::path& folder, const std::vector<std::string>& names,
                          const OpenOptions& options) {
  std::string wanted = options.split.empty() ? "train" : options.split;
  if (has(names, wanted)) return wanted;
  const std::vector<std::string_view> found = folders_for(usual_split_name(wanted), names);
  if (found.size() == 1) return std::string(found[0]);
  if (found.size() > 1) {
    fail<DataError>("{}: the split '{}' could be any of {}; name one with --split", folder.native(),
                    wanted, list_text(found));
  }
  // Unpacking test1.zip makes "test1/test1", which is no more divided than "test1" is.
  if (options.split.empty() && names.size() == 1) return names[0];
  return choose_split(folder, options, std::vector<std::string_view>(names.begin(), names.end()));
}

/// Of several, as in "trainA" and "trainB", it is the one whose name goes with `wanted`.
std::optional<std::string_view> training_folder(const std::vector<std::string>& names,
                                                const std::string& wanted) {
  if (has(names, "train")) return "train";
  std::vector<std::string_view> found = folders_for("train", names);
  if (found.size() > 1) {
    const std::string rest = parse_split_name(wanted).rest;
    std::erase_if(found,
                  [&](std::string_view name) { return parse_split_name(name).rest != rest; });
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

SplitFolders choose_folders(const ImageTree& tree, const fs::path& folder,
                            const std::vector<std::string>& names, const OpenOptions& options) {
  const std::string wanted = choose_folder(folder, names, options);
  SplitFolders chosen{folder / wanted};
  for (const std::string& name : names) {
    if (name == wanted || split_in_name(name)) chosen.names.push_back(name);
  }
  const std::optional<std::string_view> training = training_folder(names, wanted);
  if (training && training != wanted && tree.holds_images(folder / *training)) {
    chosen.training = folder / *training;
  }
  return chosen;
}

}  // namespace

SplitFolders find_split(const ImageTree& tree, const fs::path& folder, const OpenOptions& options) {
  for (fs::path within = folder;;) {
    const TreeFolder contents = tree.list(within);
    if (is_divided(tree, within, contents.folders, options)) {
      return choose_folders(tree, within, contents.folders, options);
    }
    // Asking for "train" is the same as asking for nothing, even where a class has that name.
    if (options.split != "train" && has(contents.folders, options.split)) {
      return {.wanted = within / options.split, .names = {options.split}};
    }
    const auto wrapper =
        contents.images.empty() ? sole_folder(tree, within, contents.folders) : std::nullopt;
    if (!wrapper || has(options.classes, *wrapper)) break;
    within /= *wrapper;
  }
  expect_no_split(folder, options);
  return {folder};
}

}  // namespace headrace::detail
