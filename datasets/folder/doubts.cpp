#include "datasets/folder/doubts.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "datasets/common/role_words.h"
#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

using FolderNames = std::set<std::string_view>;

/// For each folder with images under it, the names of such folders in it. The root is "", and the
/// other paths end in a slash.
using FolderTree = std::map<std::string_view, FolderNames>;

constexpr std::string_view decimal_digits = "0123456789";

FolderTree folders_of(const Listing& listing) {
  FolderTree tree;
  std::string_view previous;
  for (const Listing::Entry& entry : listing.entries) {
    const std::string_view folder(entry.path.data(), entry.path.rfind('/') + 1);
    if (folder == std::exchange(previous, folder)) continue;
    for (std::size_t start = 0; start < folder.size();) {
      const std::size_t slash = folder.find('/', start);
      tree[folder.substr(0, start)].insert(folder.substr(start, slash - start));
      start = slash + 1;
    }
  }
  return tree;
}

/// As in "train" and "test_v2", or "train" and "val" within each supposed class.
std::string doubt_of_splits(const FolderTree& tree) {
  for (const auto& [parent, names] : tree) {
    std::map<std::string_view, std::string_view> by_split;
    for (const std::string_view name : names) by_split[parse_split_name(name).split] = name;
    const bool has_others = by_split.erase("") > 0;
    if (has_others || by_split.size() < 2 || !by_split.contains("train")) continue;
    return fmt::format("{0}{1} and {0}{2} are named as splits are", parent,
                       by_split.begin()->second, by_split.rbegin()->second);
  }
  return {};
}

/// As in "00000" and "00001", or "part1" and "part2"; "0", "1" and "class_2" are usual for classes.
std::string doubt_of_shards(const FolderNames& names) {
  const std::string_view first = *names.begin();
  const std::string_view start = first.substr(0, first.find_first_of(decimal_digits));
  const auto is_numbered = [&](std::string_view name) {
    return name.starts_with(start) && name.size() > start.size() &&
           name.find_first_not_of(decimal_digits, start.size()) == std::string_view::npos;
  };
  if (!std::ranges::all_of(names, is_numbered)) return {};
  const std::vector<std::string_view> words = words_in_name(start);
  const bool is_shard = words.empty() ? first.starts_with("000") : is_part_word(words.back());
  if (!is_shard) return {};
  return fmt::format("{} to {} are numbered as shards are", first, *names.rbegin());
}

/// As in "a/abbey" and "b/beach".
std::string doubt_of_index(const FolderTree& tree) {
  std::string example;
  for (const std::string_view letter : tree.at("")) {
    const auto within = tree.find(std::string(letter) + '/');
    if (letter.size() > 1 || within == tree.end()) return {};
    const auto is_under_letter = [&](std::string_view name) { return name.starts_with(letter); };
    if (!std::ranges::all_of(within->second, is_under_letter)) return {};
    if (example.empty()) example = fmt::format("{}/{}", letter, *within->second.begin());
  }
  return fmt::format("they sort other folders by their first letters, as in {}", example);
}

/// As in "images" beside any other, or beside "masks" within a supposed class.
std::string doubt_of_roles(const FolderTree& tree) {
  for (const auto& [parent, names] : tree) {
    const auto pictures = std::ranges::find_if(names, is_picture_word);
    if (pictures == names.end()) continue;
    const auto other = parent.empty() ? std::ranges::find_if_not(names, is_picture_word)
                                      : std::ranges::find_if(names, has_annotation_word);
    if (other == names.end()) continue;
    return fmt::format("{0}{1} may hold what belongs to the pictures in {0}{2}", parent, *other,
                       *pictures);
  }
  return {};
}

/// The files under one supposed class.
struct ClassFiles {
  /// Their names without the extension, and without a last word such as "_mask".
  std::vector<std::string_view> stems;
  std::set<std::string_view> extensions;
  bool is_annotation = false;
};

void add_file(ClassFiles& files, std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  std::string_view stem = name.substr(0, name.rfind('.'));
  files.extensions.insert(name.substr(stem.size()));
  const std::size_t gap = stem.find_last_of("_-.");
  if (gap != std::string_view::npos && is_annotation_word(stem.substr(gap + 1))) {
    stem = stem.substr(0, gap);
  }
  files.stems.push_back(stem);
}

/// Classes often number their files alike, so shared names count only with another sign: formats
/// that differ, or a folder named for annotations.
bool are_paired(const ClassFiles& pictures, const ClassFiles& others) {
  if (others.stems.size() < 2 || pictures.is_annotation) return false;
  const bool formats_differ = std::ranges::find_first_of(pictures.extensions, others.extensions) ==
                              pictures.extensions.end();
  if (!formats_differ && !others.is_annotation) return false;
  const std::unordered_set<std::string_view> known(pictures.stems.begin(), pictures.stems.end());
  return std::ranges::all_of(others.stems,
                             [&](std::string_view stem) { return known.contains(stem); });
}

std::string doubt_of_pairs(const Listing& listing) {
  constexpr std::size_t most_roles = 8;
  const std::vector<std::string>& names = listing.classes;
  if (names.size() > most_roles) return {};
  std::vector<ClassFiles> files(names.size());
  for (const Listing::Entry& entry : listing.entries) add_file(files[entry.label], entry.path);
  for (std::size_t label = 0; label < names.size(); ++label) {
    files[label].is_annotation = has_annotation_word(names[label]);
  }
  for (std::size_t first = 0; first < names.size(); ++first) {
    for (std::size_t second = 0; second < names.size(); ++second) {
      if (first == second || !are_paired(files[first], files[second])) continue;
      return fmt::format("each file in {} has the name of one in {}", names[second], names[first]);
    }
  }
  return {};
}

/// As in "7.png" and "7_mask.png" side by side.
std::string doubt_of_masks(const Listing& listing) {
  const auto stem_of = [](std::string_view path) {
    const std::size_t dot = path.rfind('.');
    return dot > path.rfind('/') ? path.substr(0, dot) : path;
  };
  std::map<std::string_view, std::string_view> mask_of;
  for (const Listing::Entry& entry : listing.entries) {
    const std::string_view stem = stem_of(entry.path);
    const std::size_t gap = stem.find_last_of("_-./");
    if (stem[gap] == '/' || !is_annotation_word(stem.substr(gap + 1))) continue;
    mask_of.emplace(stem.substr(0, gap), entry.path);
  }
  for (const Listing::Entry& entry : listing.entries) {
    const auto mask = mask_of.find(stem_of(entry.path));
    if (mask != mask_of.end()) return fmt::format("{} may belong to {}", mask->second, entry.path);
  }
  return {};
}

}  // namespace

void expect_folders_to_be_classes(const Listing& listing) {
  const auto refuse_if = [&](const std::string& doubt, std::string_view other_way) {
    if (doubt.empty()) return;
    fail<DataError>(
        "{}: its folders may not be classes, since {}; {}, or give --task classes if they are "
        "classes of all the images in them, or --task none for those images without labels",
        listing.root.native(), doubt, other_way);
  };
  if (!listing.metadata.empty()) {
    refuse_if(fmt::format("{} may give the labels", listing.metadata.native()),
              listing.metadata.extension() != ".parquet" ? "open that file"
                                                         : "save that as a CSV file and open it");
  }
  constexpr std::string_view for_pairs =
      "give --format masks to read them in pairs, with the masks' folder as --target";
  const FolderTree tree = folders_of(listing);
  refuse_if(doubt_of_roles(tree), for_pairs);
  refuse_if(doubt_of_splits(tree), "open the folder of one split");
  refuse_if(doubt_of_shards(tree.at("")), "open a list of paths and labels");
  refuse_if(doubt_of_index(tree), "open a list of paths and labels");
  refuse_if(doubt_of_pairs(listing), for_pairs);
  refuse_if(doubt_of_masks(listing), for_pairs);
}

}  // namespace headrace::detail
