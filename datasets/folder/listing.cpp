#include "datasets/folder/listing.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "datasets/formats.h"
#include "src/core/fail.h"
#include "src/image/formats.h"
#include "src/io/folder.h"
#include "src/text/suggest.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

bool has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

FolderContents list_candidates(const fs::path& folder) {
  FolderContents contents = list_folder(folder);
  std::erase_if(contents.files, [](const std::string& name) { return !has_image_extension(name); });
  return contents;
}

/// Adds the images at any depth under `root / within`. `above` has the real paths of the folders on
/// the way there, so that a link back to one of them is not followed.
void collect(const fs::path& root, const std::string& within, std::vector<fs::path> above,
             std::vector<Listing::Entry>& entries) {
  std::error_code unknown;
  const fs::path real = fs::canonical(root / within, unknown);
  if (std::ranges::find(above, real) != above.end()) return;
  above.push_back(real);
  const std::string prefix = within.empty() ? "" : within + '/';
  const FolderContents contents = list_candidates(root / within);
  for (const std::string& name : contents.files) entries.push_back({prefix + name});
  for (const std::string& name : contents.folders) collect(root, prefix + name, above, entries);
}

/// The folder of the split that is asked for. Kaggle calls its test folder "test1".
fs::path find_split(const fs::path& folder, const OpenOptions& options) {
  static constexpr std::array<std::string_view, 6> split_names = {"train", "valid", "validation",
                                                                  "val",   "test",  "test1"};
  const FolderContents contents = list_candidates(folder);
  const auto is_split = [](std::string_view name) {
    return std::ranges::count(split_names, name) > 0;
  };
  // "train" beside "car" and "bus" is a class; beside "test", or alone, it is a split.
  const auto splits = std::ranges::count_if(contents.folders, is_split);
  const bool divided = splits >= 2 || (splits == 1 && contents.folders.size() == 1);
  if (!divided && !options.split.empty() && has(contents.folders, options.split)) {
    return folder / options.split;
  }
  if (!divided) {
    expect_no_split(folder, options);
    return folder;
  }
  if (options.split == "test" && !has(contents.folders, "test") && has(contents.folders, "test1")) {
    return folder / "test1";
  }
  const std::vector<std::string_view> names(contents.folders.begin(), contents.folders.end());
  return folder / choose_split(folder, options, names);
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

/// Moves the root down through folders that hold all the images, as unpacking an archive makes.
/// Such a folder says nothing about its images, unless it is named for a class that was asked for.
void unwrap(Listing& listing, const OpenOptions& options) {
  while (true) {
    const std::string wrapper(class_in_path(listing.entries[0].path));
    const auto inside = [&](const Listing::Entry& entry) {
      return class_in_path(entry.path) == wrapper;
    };
    if (wrapper.empty() || has(options.classes, wrapper)) return;
    if (!std::ranges::all_of(listing.entries, inside)) return;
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
    if (!labels.emplace(name, labels.size()).second)
      fail<UsageError>("classes: '{}' is given twice", name);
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

}  // namespace

Listing list_images(const fs::path& folder, const OpenOptions& options) {
  Listing listing{.root = find_split(folder, options)};
  collect(listing.root, "", {}, listing.entries);
  if (listing.entries.empty())
    fail<DataError>("{}: there are no images in it", listing.root.native());
  unwrap(listing, options);
  if (all_have(listing, class_in_path, "is in a class's folder")) {
    assign_labels(listing, class_in_path, options);
  } else if (all_have(listing, class_in_name, "is named for a class")) {
    assign_labels(listing, class_in_name, options);
    listing.is_flat = true;
  }
  return listing;
}

}  // namespace headrace::detail
