#include "datasets/folder/listing.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "datasets/common/choose_split.h"
#include "datasets/common/split_names.h"
#include "datasets/folder/walk.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

bool has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

class LocalTree final : public ImageTree {
 public:
  FolderContents list(const fs::path& folder) const override {
    FolderContents contents = list_candidates(folder);
    std::erase_if(contents.files, [&](const auto& name) { return !is_image_file(folder, name); });
    return contents;
  }

  bool walk(const fs::path& root, FunctionRef<bool(std::string)> visit) const override {
    return walk_images(root, visit);
  }
};

bool holds_images(const ImageTree& tree, const fs::path& folder) {
  return !tree.walk(folder, [](const std::string& /*path*/) { return false; });
}

/// "cat" for "cat.0.jpg"; empty for a name of any other form.
std::string_view class_in_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t first = name.find('.');
  const std::size_t last = name.rfind('.');
  const bool numbered = first + 1 < last && name.find_first_not_of("0123456789", first + 1) == last;
  return numbered ? name.substr(0, first) : std::string_view();
}

/// The first folder on the path; empty if there is none.
std::string_view class_in_path(std::string_view path) {
  const std::size_t slash = path.find('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

/// Lists the images, with the root moved down through folders that hold them all, as unpacking an
/// archive makes. Such a folder says nothing about its images, unless it is named for a class that
/// was asked for.
Listing list_unwrapped(const ImageTree& tree, const fs::path& folder, const OpenOptions& options) {
  Listing listing{.root = folder};
  tree.walk(folder, [&](std::string path) {
    listing.entries.push_back({std::move(path)});
    return true;
  });
  if (listing.entries.empty()) fail<DataError>("{}: there are no images in it", folder.native());
  while (true) {
    const std::string wrapper(class_in_path(listing.entries[0].path));
    const auto inside = [&](const Listing::Entry& entry) {
      return class_in_path(entry.path) == wrapper;
    };
    if (wrapper.empty() || has(options.classes, wrapper)) return listing;
    if (!std::ranges::all_of(listing.entries, inside)) return listing;
    listing.root /= wrapper;
    for (Listing::Entry& entry : listing.entries) entry.path.erase(0, wrapper.size() + 1);
  }
}

/// Whether the images under `folder` fall into several classes, by their folders or their names.
bool has_own_classes(const ImageTree& tree, const fs::path& folder) {
  const Listing listing = list_unwrapped(tree, folder, {});
  const std::string& first = listing.entries[0].path;
  return std::ranges::any_of(listing.entries, [&](const Listing::Entry& entry) {
    return class_in_path(entry.path) != class_in_path(first) ||
           class_in_name(entry.path) != class_in_name(first);
  });
}

/// The one folder that holds images, if there is just one.
std::optional<std::string> sole_folder(const ImageTree& tree, const fs::path& folder,
                                       const FolderContents& contents) {
  std::optional<std::string> found;
  for (const std::string& name : contents.folders) {
    if (!holds_images(tree, folder / name)) continue;
    if (found) return std::nullopt;
    found = name;
  }
  return found;
}

/// Whether the folders in `folder` are splits, and not classes or wrappers.
bool is_divided(const ImageTree& tree, const fs::path& folder, const FolderContents& contents,
                const OpenOptions& options) {
  std::vector<std::string> splits = contents.folders;
  std::erase_if(splits, [&](const std::string& name) {
    return usual_split_name(name).empty() || !holds_images(tree, folder / name);
  });
  if (splits.size() != 1) return !splits.empty();
  const std::string& name = splits[0];
  if (!has(options.classes, name) && sole_folder(tree, folder, contents)) return true;
  // "train" beside "car" and "bus" is a class, but not if it has classes of its own.
  return usual_split_name(name) == "train" && has_own_classes(tree, folder / name);
}

/// Which of a divided folder's `names` is asked for: "valid" finds "val", and "test" finds "test1".
std::string choose_folder(const fs::path& folder, const std::vector<std::string>& names,
                          const OpenOptions& options) {
  std::string wanted = options.split.empty() ? "train" : options.split;
  if (has(names, wanted)) return wanted;
  const std::string_view meaning = usual_split_name(wanted);
  const auto alias = std::ranges::find(names, meaning, usual_split_name);
  if (!meaning.empty() && alias != names.end()) return *alias;
  // Unpacking test1.zip makes "test1/test1", which is no more divided than "test1" is.
  if (options.split.empty() && names.size() == 1) return names[0];
  return choose_split(folder, options, std::vector<std::string_view>(names.begin(), names.end()));
}

struct SplitFolders {
  fs::path wanted;
  /// The training split's, if that is another.
  std::optional<fs::path> training{};
};

SplitFolders choose_folders(const ImageTree& tree, const fs::path& folder,
                            const std::vector<std::string>& names, const OpenOptions& options) {
  const std::string wanted = choose_folder(folder, names, options);
  if (std::ranges::count(names, "train"sv, usual_split_name) == 0) return {folder / wanted};
  const std::string training = choose_folder(folder, names, {});
  if (training == wanted || !holds_images(tree, folder / training)) return {folder / wanted};
  return {folder / wanted, folder / training};
}

/// The folder of the split that is asked for, which may lie under wrappers.
SplitFolders find_split(const ImageTree& tree, const fs::path& folder, const OpenOptions& options) {
  for (fs::path within = folder;;) {
    const FolderContents contents = tree.list(within);
    if (is_divided(tree, within, contents, options)) {
      return choose_folders(tree, within, contents.folders, options);
    }
    // Asking for "train" is the same as asking for nothing, even where a class has that name.
    if (options.split != "train" && has(contents.folders, options.split)) {
      return {within / options.split};
    }
    const auto wrapper =
        contents.files.empty() ? sole_folder(tree, within, contents) : std::nullopt;
    if (!wrapper || has(options.classes, *wrapper)) break;
    within /= *wrapper;
  }
  expect_no_split(folder, options);
  return {folder};
}

using ClassOf = std::string_view (*)(std::string_view path);

/// Whether all the images have a class of this kind. If only some have, it throws.
bool all_have(const Listing& listing, ClassOf class_of, std::string_view difference) {
  const auto labelled = [&](const Listing::Entry& entry) { return !class_of(entry.path).empty(); };
  const auto with = std::ranges::find_if(listing.entries, labelled);
  const auto without = std::ranges::find_if_not(listing.entries, labelled);
  if (with == listing.entries.end()) return false;
  if (without == listing.entries.end()) return true;
  fail<DataError>("{}: {} {} and {} is not, so the labels are unclear; move or rename the odd ones",
                  listing.root.native(), with->path, difference, without->path);
}

void assign_labels(Listing& listing, ClassOf class_of, const OpenOptions& options) {
  listing.classes = options.classes;
  if (listing.classes.empty()) {
    std::set<std::string_view> found;
    for (const Listing::Entry& entry : listing.entries) found.insert(class_of(entry.path));
    listing.classes.assign(found.begin(), found.end());
  }
  std::map<std::string_view, std::int64_t> labels;
  for (const std::string& name : listing.classes) {
    if (!labels.emplace(name, labels.size()).second) {
      fail<UsageError>("classes: '{}' is given twice", name);
    }
  }
  for (Listing::Entry& entry : listing.entries) {
    const auto label = labels.find(class_of(entry.path));
    if (label == labels.end()) {
      const std::vector<std::string_view> known(listing.classes.begin(), listing.classes.end());
      fail<DataError>("{}: {}", (listing.root / entry.path).native(),
                      unknown_name("class", class_of(entry.path), known));
    }
    entry.label = label->second;
  }
}

Listing list_labelled(const ImageTree& tree, const fs::path& folder, const OpenOptions& options) {
  Listing listing = list_unwrapped(tree, folder, options);
  if (all_have(listing, class_in_path, "is in a class's folder")) {
    assign_labels(listing, class_in_path, options);
  } else if (all_have(listing, class_in_name, "is named for a class")) {
    assign_labels(listing, class_in_name, options);
    listing.is_flat = true;
  }
  return listing;
}

/// Where they are folders, one image of each is enough to tell.
std::vector<std::string> classes_under(const ImageTree& tree, const fs::path& folder) {
  FolderContents contents = tree.list(folder);
  std::erase_if(contents.folders,
                [&](const std::string& name) { return !holds_images(tree, folder / name); });
  if (contents.files.empty() && contents.folders.size() > 1) return contents.folders;
  return list_labelled(tree, folder, {}).classes;
}

}  // namespace

std::optional<Labels> Listing::labels() const {
  if (classes.empty()) return std::nullopt;
  std::vector<std::int64_t> numbers(entries.size());
  std::ranges::transform(entries, numbers.begin(), &Entry::label);
  return Labels{Tensor(std::move(numbers), {std::ssize(entries)}), classes};
}

Listing list_images(const fs::path& folder, const OpenOptions& options) {
  return list_images(LocalTree(), folder, options);
}

Listing list_images(const ImageTree& tree, const fs::path& folder, const OpenOptions& options) {
  const auto [wanted, training] = find_split(tree, folder, options);
  if (!training || !options.classes.empty()) return list_labelled(tree, wanted, options);
  return list_labelled(tree, wanted, {.classes = classes_under(tree, *training)});
}

}  // namespace headrace::detail
