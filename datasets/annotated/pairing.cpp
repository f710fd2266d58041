#include "datasets/annotated/pairing.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "datasets/common/role_words.h"
#include "datasets/folder/walk.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

struct ParsedPath {
  std::string_view split{};
  /// The folders that are named for annotations, and those that have no role and are no split.
  std::vector<std::string_view> roles{};
  std::vector<std::string_view> plain{};
  /// The name without its extension and `ending`, which is such as "_mask" or "_gtFine_labelIds".
  std::string_view stem{};
  std::string_view ending{};

  std::string key(std::string_view name) const {
    return fmt::format("{}/{}/{}", split, fmt::join(plain, "/"), name);
  }
};

/// Where an ending starts whose first word is an annotation's. It has one word, or two.
std::size_t ending_start(std::string_view stem) {
  std::size_t end = stem.size();
  for (int words = 0; words < 2; ++words) {
    const std::size_t gap = stem.substr(0, end).find_last_of("_-.");
    if (gap == std::string_view::npos) break;
    if (is_annotation_word(stem.substr(gap + 1, end - gap - 1))) return gap;
    end = gap;
  }
  return stem.size();
}

/// As "aachen_1" of "aachen_1_leftImg8bit". "my_image_1" keeps its number.
std::string_view without_picture_ending(std::string_view stem) {
  const std::size_t gap = stem.find_last_of("_-.");
  return gap != std::string_view::npos && is_picture_word(stem.substr(gap + 1))
             ? stem.substr(0, gap)
             : stem;
}

ParsedPath parse_path(std::string_view path, std::string_view target) {
  ParsedPath parsed;
  const std::string_view stem = stem_of(path);
  parsed.stem = stem.substr(0, ending_start(stem));
  parsed.ending = stem.substr(parsed.stem.size());
  std::vector<std::string_view> folders;
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos;
       slash = path.find('/')) {
    folders.push_back(path.substr(0, slash));
    path.remove_prefix(slash + 1);
  }
  // Beside "images" or "labels", a name such as "no_mask" has no role.
  const bool has_plain_role = std::ranges::any_of(folders, is_picture_word) ||
                              std::ranges::any_of(folders, is_annotation_word);
  const auto is_role = has_plain_role ? is_annotation_word : has_annotation_word;
  for (const std::string_view folder : folders) {
    const std::string_view split = parse_split_name(folder).split;
    if (!split.empty()) parsed.split = split;
    if (folder == target || is_role(folder)) {
      parsed.roles.push_back(folder);
    } else if (split.empty() && !has_picture_word(folder)) {
      parsed.plain.push_back(folder);
    }
  }
  return parsed;
}

/// Finds a picture by its split, its plain folders and its stem, or else by a stem of its own.
class PictureIndex {
 public:
  static constexpr std::size_t several = SIZE_MAX;

  void add(const ParsedPath& path) {
    for (const std::string_view stem : {path.stem, without_picture_ending(path.stem)}) {
      for (const std::string& key : {path.key(stem), std::string(stem)}) {
        std::size_t& number = numbers_.try_emplace(key, paths_.size()).first->second;
        if (number != paths_.size()) number = several;
      }
    }
    paths_.push_back(path);
  }

  std::optional<std::size_t> find(const ParsedPath& annotation) const {
    const std::string_view stem = annotation.stem;
    if (const auto found = numbers_.find(annotation.key(stem)); found != numbers_.end())
      return found->second;
    const auto found = numbers_.find(std::string(stem));
    if (found == numbers_.end() || found->second == several) return std::nullopt;
    const std::string_view split = paths_[found->second].split;
    const bool is_apart = !split.empty() && !annotation.split.empty() && split != annotation.split;
    return is_apart ? std::nullopt : std::optional(found->second);
  }

  const ParsedPath& operator[](std::size_t number) const { return paths_[number]; }

 private:
  std::unordered_map<std::string, std::size_t> numbers_;
  std::vector<ParsedPath> paths_;
};

std::string pattern_of(const ParsedPath& annotation, const ParsedPath& picture,
                       std::string_view path) {
  std::string pattern;
  for (const std::string_view folder : annotation.roles) {
    // The sets of all splits are one.
    const NamedSplit named = parse_split_name(folder);
    pattern += (named.split.empty() ? std::string(folder) : '*' + named.rest) + '/';
  }
  for (const std::string_view folder : annotation.plain) {
    if (std::ranges::count(picture.plain, folder) == 0) pattern.append(folder).append("/");
  }
  const bool is_picture = !has_extension(path, ".xml") && !has_extension(path, ".txt");
  return fmt::format("{}*{}{}", pattern, annotation.ending,
                     is_picture ? "" : lower_case(path.substr(path.rfind('.'))));
}

struct FoundFile {
  std::string path;
  bool is_image;
};

bool has_mask_beside_picture(const std::vector<std::string>& names) {
  const std::size_t count = std::min<std::size_t>(names.size(), 64);
  return std::ranges::any_of(std::span(names).first(count), [&](const std::string& name) {
    const std::string_view stem = stem_of(name);
    const std::string start = std::string(stem.substr(0, ending_start(stem))) + '.';
    if (start.size() > stem.size() || !has_image_extension(name)) return false;
    const auto picture = std::ranges::lower_bound(names, start);
    return picture != names.end() && *picture != name && picture->starts_with(start) &&
           has_image_extension(*picture);
  });
}

}  // namespace

bool seems_paired(const fs::path& folder, const OpenOptions& options) {
  fs::path within = folder;
  for (int depth = 0; depth < 3; ++depth) {
    const auto contents = list_folder(within, options);
    const std::vector<std::string>& names = contents->folders;
    const auto is_class = [&](const std::string& name) {
      return std::ranges::count(options.classes, name) > 0;
    };
    if (std::ranges::any_of(names, is_class)) return false;
    if (has_mask_beside_picture(contents->files)) return true;
    const auto is_split = [](std::string_view name) { return split_in_name(name).has_value(); };
    const auto annotations = std::ranges::find_if(names, has_annotation_word);
    const auto holds_pictures = [&](const std::string& name) {
      return !has_annotation_word(name) &&
             (has_picture_word(name) || (is_split(name) && is_split(*annotations)));
    };
    if (annotations != names.end() && std::ranges::any_of(names, holds_pictures)) return true;
    const auto training =
        std::ranges::find(names, std::optional<std::string_view>("train"), split_in_name);
    // Several other folders may be classes, of which only some have masks.
    if (training == names.end() && names.size() != 1) break;
    within /= training != names.end() ? *training : names[0];
  }
  return false;
}

PairedFolder pair_files(const fs::path& folder, bool beside, const OpenOptions& options) {
  std::vector<FoundFile> files;
  const StorageTree tree(options);
  tree.list_ahead(folder, ImageTree::all_levels);
  tree.walk(folder, [&](std::string path, bool is_image) {
    files.push_back({std::move(path), is_image});
    return true;
  });
  std::ranges::sort(files, {}, &FoundFile::path);

  std::unordered_set<std::string_view> stems;
  for (const FoundFile& file : files) {
    if (file.is_image) stems.insert(without_picture_ending(stem_of(file.path)));
  }

  PairedFolder paired;
  PictureIndex index;
  std::vector<std::pair<const FoundFile*, ParsedPath>> annotations;
  for (const FoundFile& file : files) {
    ParsedPath path = parse_path(file.path, options.table.target);
    // "face_mask_7.jpg" is a picture like any other, unless one is called "face".
    if (!path.ending.empty() && !stems.contains(path.stem)) {
      path.stem = stem_of(file.path);
      path.ending = {};
    }
    const bool is_named = !path.roles.empty() || !path.ending.empty();
    const bool is_text = has_extension(file.path, ".txt") || has_extension(file.path, ".xml");
    if (file.is_image && !is_named) {
      index.add(path);
      paired.pictures.push_back({file.path, path.split});
    } else if (file.is_image || (is_text && (beside || !path.roles.empty()))) {
      annotations.emplace_back(&file, path);
    } else {
      paired.others.push_back(file.path);
    }
  }
  for (const auto& [file, path] : annotations) {
    const std::optional<std::size_t> picture = index.find(path);
    if (!picture) {
      paired.others.push_back(file->path);
      continue;
    }
    if (picture == PictureIndex::several) {
      fail<DataError>("{}: several pictures have its name; open a list of the pairs instead",
                      (folder / file->path).native());
    }
    AnnotationSet& set = paired.sets[pattern_of(path, index[*picture], file->path)];
    if (!file->is_image) {
      set.kind =
          has_extension(file->path, ".xml") ? AnnotationSet::Kind::xml : AnnotationSet::Kind::text;
    }
    if (const auto [other, is_new] = set.files.try_emplace(*picture, file->path); !is_new) {
      fail<DataError>(
          "{}: both {} and {} could belong to {}; remove one, or open a list of the pairs instead",
          folder.native(), other->second, file->path, paired.pictures[*picture].path);
    }
  }
  return paired;
}

}  // namespace headrace::detail
