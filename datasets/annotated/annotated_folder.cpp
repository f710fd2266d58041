// A folder in which each picture has a file of its own with a mask, boxes or a caption.

#include <algorithm>
#include <set>

#include "datasets/annotated/box_files.h"
#include "datasets/annotated/paired_splits.h"
#include "datasets/annotated/yaml_names.h"
#include "datasets/common/files.h"
#include "datasets/common/held_column.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/role_words.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

using NamedSet = std::pair<const std::string, AnnotationSet>;

std::vector<std::string> words_in_pattern(std::string pattern) {
  std::ranges::replace(pattern, '/', ' ');
  std::ranges::replace(pattern, '*', ' ');
  const std::vector<std::string_view> words = words_in_name(pattern);
  return {words.begin(), words.end()};
}

bool has_word(const std::string& pattern, std::string_view wanted) {
  return std::ranges::count(words_in_pattern(pattern), lower_case(wanted), lower_case) > 0;
}

/// As `OpenOptions::format` names it; empty for files of another kind.
std::string_view format_of(const fs::path& folder, const NamedSet& named,
                           const OpenOptions& options) {
  const auto& [pattern, set] = named;
  if (set.kind == AnnotationSet::Kind::pictures) return "masks";
  const bool is_xml = set.kind == AnnotationSet::Kind::xml;
  if (!is_xml && (options.format == "captions" || has_word(pattern, "captions"))) return "captions";
  const std::string_view format = is_xml ? "voc" : "yolo";
  if (options.format == format) return format;
  // An image without boxes may have an empty file.
  for (const auto& [picture, path] : set.files) {
    const std::string text = read_short_text(folder / path, options);
    if (without_spaces(text).empty()) continue;
    return (is_xml ? is_voc(text) : starts_as_yolo(text)) ? format : "";
  }
  return {};
}

struct ChosenSet {
  const NamedSet* named = nullptr;
  std::string_view format{};
};

ChosenSet choose_set(const fs::path& folder, const PairedFolder& paired,
                     const OpenOptions& options) {
  const std::string& target = options.table.target;
  std::vector<ChosenSet> sets;
  std::vector<std::string_view> patterns;
  for (const NamedSet& named : paired.sets) {
    const std::string_view format = format_of(folder, named, options);
    if (format.empty() || (!options.format.empty() && format != options.format)) continue;
    patterns.push_back(named.first);
    const bool is_target = target.empty() || has_word(named.first, target) ||
                           ('/' + named.first).find('/' + target + '/') != std::string::npos;
    if (named.first == target) return {&named, format};
    if (is_target) sets.push_back({&named, format});
  }
  if (patterns.empty()) return {};
  if (sets.size() == 1 || options.table.task == TableTask::none)
    return sets.empty() ? ChosenSet() : sets[0];
  fail<DataError>(
      "{}: its pictures are annotated by {}; choose one with --target and its pattern, or a word "
      "that only it has",
      folder.native(), list_text(patterns));
}

/// To YOLO a picture without a file has no objects, but only among pictures that have files.
void pass_over_unannotated(const PairedFolder& paired, const ChosenSet& chosen,
                           std::vector<std::size_t>& pictures, Account& account) {
  const AnnotationSet& set = chosen.named->second;
  const auto folder_of = [&](std::size_t picture) {
    const std::string_view path = paired.pictures[picture].path;
    return path.substr(0, path.rfind('/') + 1);
  };
  std::set<std::string_view> annotated;
  if (chosen.format == "yolo") {
    for (const auto& [picture, path] : set.files) annotated.insert(folder_of(picture));
  }
  const auto lacking = std::ranges::stable_partition(pictures, [&](std::size_t picture) {
    return set.files.contains(picture) || annotated.contains(folder_of(picture));
  });
  if (lacking.empty()) return;
  account.passed_over.push_back(
      {fmt::format("{} of {} pictures, such as {}, for want of a file in {}", lacking.size(),
                   pictures.size(), paired.pictures[lacking[0]].path, chosen.named->first),
       "--task none reads all of them, without annotations"});
  pictures.erase(lacking.begin(), lacking.end());
}

Annotations read_annotations(const ChosenFiles& files, const ChosenSet& chosen,
                             std::vector<std::string>& others, const OpenOptions& options) {
  if (chosen.format == "voc") return read_voc(files, options);
  if (chosen.format == "yolo") {
    const auto unused = std::ranges::stable_partition(others, may_name_yolo_classes);
    const std::vector<std::string> name_files(others.begin(), unused.begin());
    others.erase(others.begin(), unused.begin());
    return read_yolo(files, name_files, options);
  }
  if (chosen.format == "captions") {
    const auto texts =
        parse_each(files, options, [](std::string_view text, std::string_view /*path*/) {
          return std::string(without_spaces(text));
        });
    const auto captions = caption_column();
    for (const std::size_t picture : files.pictures) captions->add(texts.at(picture));
    return {{captions}};
  }
  Strings paths;
  for (const std::size_t picture : files.pictures) paths.push_back(files.set.files.at(picture));
  const SourceKind kind = std::ranges::any_of(words_in_pattern(chosen.named->first), is_depth_word)
                              ? SourceKind::depth
                              : SourceKind::mask;
  return {
      {picture_files(std::string(to_string(kind)), kind, files.folder, std::move(paths), options)}};
}

}  // namespace

std::optional<Dataset> try_open_annotated_folder(const fs::path& path, const OpenOptions& options) {
  if (has_extension(path.native(), ".yaml") && is_file(path, options) &&
      !yaml_names(read_short_text(path, options), path).empty()) {
    OpenOptions as_yolo = options;
    as_yolo.format = "yolo";
    return try_open_annotated_folder(absolute_path(path).parent_path(), as_yolo);
  }
  if (!is_folder(path, options)) return std::nullopt;
  const TableTask task = options.table.task;
  const bool is_named = !options.format.empty();
  const bool wants_labels =
      task == TableTask::regression || (task == TableTask::classes && options.classes.empty());
  if (!is_named && (wants_labels || !seems_paired(path, options))) return std::nullopt;
  PairedFolder paired = pair_files(path, is_named, options);
  const ChosenSet chosen = choose_set(path, paired, options);
  if (chosen.named == nullptr && is_named) {
    fail<DataError>(
        "{}: no file in it annotates a picture in the format '{}'; each must have its picture's "
        "name, but for the extension and an ending such as _mask, and a mask without such an "
        "ending "
        "must be in a folder such as masks, or that of --target; or open a list of the pairs",
        path.native(), options.format);
  }
  if (chosen.named == nullptr) return std::nullopt;

  Account account;
  std::vector<std::size_t> pictures =
      pictures_of_split(path, paired, chosen.named->second, chosen.format, options, account);
  const auto& [pattern, set] = *chosen.named;
  const auto has_file = [&files = set.files](std::size_t picture) {
    return files.contains(picture);
  };
  // A test split often has no annotations at all.
  const bool is_read = task != TableTask::none && std::ranges::any_of(pictures, has_file);
  Annotations annotations;
  if (is_read) {
    pass_over_unannotated(paired, chosen, pictures, account);
    annotations = read_annotations({path, set, pictures}, chosen, paired.others, options);
  }
  account.target = options.table.target.empty() && is_read ? pattern : options.table.target;
  std::vector<std::string> unread_sets;
  for (const auto& [other, files] : paired.sets) {
    if (other != pattern || task == TableTask::none) unread_sets.push_back(other);
  }
  pass_over(account, "set", unread_sets, "--target reads one");
  UnreadFiles unread;
  for (const std::string& file : paired.others) unread.add(file);
  unread.report(account);

  Strings paths;
  for (const std::size_t picture : pictures) paths.push_back(paired.pictures[picture].path);
  return open_image_files(path, std::move(paths), {}, std::move(account), options, {},
                          std::move(annotations));
}

}  // namespace headrace::detail
