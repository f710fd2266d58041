// A folder in which each picture has a file of its own with a mask, boxes or a caption.

#include <algorithm>
#include <set>

#include "datasets/annotated/box_files.h"
#include "datasets/common/choose_split.h"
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

/// Pascal VOC's lists in `ImageSets` give each split's pictures by their stems.
std::map<std::string, std::set<std::string>> listed_splits(const fs::path& folder,
                                                           std::string_view format,
                                                           std::vector<std::string>& files,
                                                           const OpenOptions& options) {
  const std::string place = format == "masks" ? "/ImageSets/Segmentation/" : "/ImageSets/Main/";
  std::map<std::string, std::set<std::string>> splits;
  std::erase_if(files, [&](const std::string& path) {
    const std::string_view name = stem_of(path);
    const std::string split(name == "trainval" ? name : usual_split_name(name));
    if (split.empty() || !('/' + path).ends_with(fmt::format("{}{}.txt", place, name)))
      return false;
    const std::string text = read_short_text(folder / path, options);
    for (const std::string_view line : lines_of(text)) splits[split].emplace(line);
    return true;
  });
  return splits;
}

/// The numbers of the pictures in the split that is asked for.
std::vector<std::size_t> choose_pictures(const fs::path& folder, PairedFolder& paired,
                                         const ChosenSet& chosen, const OpenOptions& options,
                                         Account& account) {
  const auto listed = listed_splits(folder, chosen.format, paired.others, options);
  const auto has_split = [&](const auto& file) {
    return !paired.pictures[file.first].split.empty();
  };
  const bool has_split_folders =
      listed.empty() && std::ranges::all_of(chosen.named->second.files, has_split);
  std::set<std::string_view> available;
  for (const auto& [split, stems] : listed) available.insert(split);
  for (const PairedFolder::Picture& picture : paired.pictures) {
    if (has_split_folders && !picture.split.empty()) available.insert(picture.split);
  }
  if (available.empty()) available.insert("train");
  const std::string split = choose_usual_split(folder, options, available);
  account = account_of_split(std::string(chosen.format), split, available);

  std::vector<std::size_t> pictures;
  for (std::size_t number = 0; number < paired.pictures.size(); ++number) {
    const auto& [path, own_split] = paired.pictures[number];
    if (has_split_folders && own_split.empty()) paired.others.push_back(path);
    if (has_split_folders && own_split != split) continue;
    if (listed.empty() || listed.at(split).contains(std::string(stem_of(path))))
      pictures.push_back(number);
  }
  if (pictures.empty())
    fail<DataError>("{}: the split '{}' lists none of its pictures", folder.native(), split);
  return pictures;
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
  const SourceKind kind =
      has_word(chosen.named->first, "depth") ? SourceKind::depth : SourceKind::mask;
  return {
      {picture_files(std::string(to_string(kind)), kind, files.folder, std::move(paths), options)}};
}

}  // namespace

std::optional<Dataset> try_open_annotated_folder(const fs::path& path, const OpenOptions& options) {
  if (!is_folder(path, options)) return std::nullopt;
  const TableTask task = options.table.task;
  const bool is_named = !options.format.empty();
  const bool wants_labels =
      task == TableTask::regression || (task == TableTask::classes && options.classes.empty());
  if (!is_named && (wants_labels || !seems_paired(path, options))) return std::nullopt;
  PairedFolder paired = pair_files(path, is_named, options);
  const ChosenSet chosen = choose_set(path, paired, options);
  if (chosen.named == nullptr) return std::nullopt;

  Account account;
  std::vector<std::size_t> pictures = choose_pictures(path, paired, chosen, options, account);
  const auto& [pattern, set] = *chosen.named;
  const auto lacks_file = [&files = set.files](std::size_t picture) {
    return !files.contains(picture);
  };
  const std::size_t lacking = std::ranges::count_if(pictures, lacks_file);
  // A test split often has no annotations at all.
  const bool is_read = task != TableTask::none && lacking < pictures.size();
  Annotations annotations;
  if (is_read) {
    if (lacking > 0 && chosen.format != "yolo") {
      const std::string& first = paired.pictures[*std::ranges::find_if(pictures, lacks_file)].path;
      account.passed_over.push_back(
          {fmt::format("{} of {} pictures, such as {}, for want of a file in {}", lacking,
                       pictures.size(), first, pattern),
           "--task none reads all of them, without annotations"});
      std::erase_if(pictures, lacks_file);
    }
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
