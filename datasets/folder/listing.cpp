#include "datasets/folder/listing.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "datasets/common/passed_over.h"
#include "datasets/folder/class_names.h"
#include "datasets/folder/doubts.h"
#include "datasets/folder/split_folders.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

/// The files and folders under the folder that was opened which give no examples.
class Leftovers {
 public:
  explicit Leftovers(fs::path top) : top_(std::move(top)) {}

  /// Those on the way down to a split's folder, but for the other splits.
  void add_those_above(const ImageTree& tree, const SplitFolders& split) {
    fs::path within = top_;
    for (const fs::path& next : split.wanted.lexically_relative(top_)) {
      if (next == ".") break;
      const TreeFolder contents = tree.list(within);
      for (const std::string& name : contents.images) add_file(name);
      for (const std::string& name : contents.other_files) add_file(name);
      for (const std::string& name : contents.folders) {
        if (name == next || std::ranges::count(split.names, name) > 0) continue;
        folders_.push_back(prefix_ + name);
      }
      within /= next;
      prefix_ += next.native() + '/';
    }
  }

  /// `path` is from the folder that the way down has reached.
  void add_file(const std::string& path) {
    files_.add(prefix_ + path);
    const std::string name = lower_case(std::string_view(path).substr(path.rfind('/') + 1));
    if (name == "metadata.csv" || name == "metadata.jsonl" || name == "metadata.parquet") {
      metadata_.push_back(top_ / prefix_ / path);
    }
  }

  void report(Listing& listing) const {
    pass_over(listing.account, "folder", folders_, "--split opens one that has images");
    files_.report(listing.account);
    for (const fs::path& file : metadata_) {
      const bool is_above =
          (listing.root / "").native().starts_with((file.parent_path() / "").native());
      if (is_above) listing.metadata = file;
    }
  }

 private:
  fs::path top_;
  std::string prefix_;
  UnreadFiles files_;
  std::vector<std::string> folders_;
  std::vector<fs::path> metadata_;
};

/// Lists the images, with the root moved down through folders that hold them all, as unpacking an
/// archive makes. Such a folder says nothing about its images, unless it is one of `classes`.
Listing list_unwrapped(const ImageTree& tree, const fs::path& folder,
                       const std::vector<std::string>& classes, Leftovers& leftovers) {
  Listing listing{.root = folder};
  tree.list_ahead(folder, ImageTree::all_levels);
  tree.walk(folder, [&](std::string path, bool is_image) {
    if (is_image) {
      listing.entries.push_back({std::move(path)});
    } else {
      leftovers.add_file(path);
    }
    return true;
  });
  if (listing.entries.empty()) fail<DataError>("{}: there are no images in it", folder.native());
  while (true) {
    const std::string wrapper(class_in_path(listing.entries[0].path));
    const auto inside = [&](const Listing::Entry& entry) {
      return class_in_path(entry.path) == wrapper;
    };
    if (wrapper.empty() || std::ranges::count(classes, wrapper) > 0) return listing;
    if (!std::ranges::all_of(listing.entries, inside)) return listing;
    listing.root /= wrapper;
    for (Listing::Entry& entry : listing.entries) entry.path.erase(0, wrapper.size() + 1);
  }
}

using ClassOf = std::string_view (*)(std::string_view path);

/// Whether all the images have a class of this kind. If only some have, it throws.
bool all_have(const Listing& listing, ClassOf class_of, std::string_view difference) {
  const auto labelled = [&](const Listing::Entry& entry) { return !class_of(entry.path).empty(); };
  const auto with = std::ranges::find_if(listing.entries, labelled);
  const auto without = std::ranges::find_if_not(listing.entries, labelled);
  if (with == listing.entries.end()) return false;
  if (without == listing.entries.end()) return true;
  fail<DataError>(
      "{}: {} {} and {} is not, so the labels are unclear; move or rename the odd ones, "
      "or give --task none for no labels",
      listing.root.native(), with->path, difference, without->path);
}

void assign_labels(Listing& listing, ClassOf class_of, const std::vector<std::string>& classes) {
  listing.classes = classes;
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

void label_images(Listing& listing, const std::vector<std::string>& classes) {
  if (all_have(listing, class_in_path, "is in a class's folder")) {
    assign_labels(listing, class_in_path, classes);
  } else if (all_have(listing, class_in_name, "is named for a class")) {
    assign_labels(listing, class_in_name, classes);
    listing.is_flat = true;
  }
}

/// The classes of the images under `folder`. Where they are folders, one image of each is enough.
std::vector<std::string> classes_under(const ImageTree& tree, const fs::path& folder) {
  // The third level is for a class whose images are in a folder of their own.
  tree.list_ahead(folder, 3);
  TreeFolder contents = tree.list(folder);
  std::erase_if(contents.folders,
                [&](const std::string& name) { return !tree.holds_images(folder / name); });
  if (contents.images.empty() && contents.folders.size() > 1) return contents.folders;
  Leftovers ignored(folder);
  Listing listing = list_unwrapped(tree, folder, {}, ignored);
  label_images(listing, {});
  return listing.classes;
}

}  // namespace

std::optional<Labels> Listing::labels() const {
  if (classes.empty()) return std::nullopt;
  std::vector<std::int64_t> numbers(entries.size());
  std::ranges::transform(entries, numbers.begin(), &Entry::label);
  return Labels{Tensor(std::move(numbers), {std::ssize(entries)}), classes};
}

Listing list_images(const ImageTree& tree, const fs::path& folder, const OpenOptions& options) {
  const SplitFolders split = find_split(tree, folder, options);
  const TableTask task = options.table.task;
  std::vector<std::string> classes = options.classes;
  const bool needs_classes = task == TableTask::automatic || task == TableTask::classes;
  if (needs_classes && classes.empty() && split.training) {
    classes = classes_under(tree, *split.training);
  }
  Leftovers leftovers(folder);
  leftovers.add_those_above(tree, split);
  Listing listing = list_unwrapped(tree, split.wanted, classes, leftovers);
  leftovers.report(listing);
  listing.account.splits = split.names;
  if (!split.names.empty()) listing.account.split = split.wanted.filename();

  if (task == TableTask::none) {
    // The order is the same as with labels.
    listing.is_flat = std::ranges::all_of(listing.entries, [](const Listing::Entry& entry) {
      return class_in_path(entry.path).empty() && !class_in_name(entry.path).empty();
    });
    return listing;
  }
  label_images(listing, classes);
  const bool has_class_folders = !listing.classes.empty() && !listing.is_flat;
  if (has_class_folders && task == TableTask::automatic && options.classes.empty()) {
    expect_folders_to_be_classes(listing);
  }
  return listing;
}

}  // namespace headrace::detail
