#include "datasets/annotated/paired_splits.h"

#include <algorithm>
#include <set>

#include "datasets/annotated/box_files.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/codecs/extensions.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

/// The numbers of each split's pictures.
using PictureSplits = std::map<std::string_view, std::vector<std::size_t>>;

/// Pictures outside all splits' folders are for training, unless most annotated ones are in such a
/// folder.
PictureSplits splits_by_folders(PairedFolder& paired, const AnnotationSet& set) {
  const std::size_t training = std::ranges::count_if(
      set.files, [&](const auto& file) { return paired.pictures[file.first].split == "train"; });
  PictureSplits splits;
  for (std::size_t number = 0; number < paired.pictures.size(); ++number) {
    const auto& [path, split] = paired.pictures[number];
    if (split.empty() && 2 * training > set.files.size()) {
      paired.others.push_back(path);
    } else {
      splits[split.empty() ? "train" : split].push_back(number);
    }
  }
  return splits;
}

/// Empty, unless the file is a list such as "val.txt" near the top, or one of Pascal VOC's.
std::string_view listed_split(std::string_view path, std::string_view format) {
  const std::string_view name = stem_of(path);
  const std::string_view task = format == "masks" ? "Segmentation" : "Main";
  const bool is_vocs =
      ('/' + std::string(path)).ends_with(fmt::format("/ImageSets/{}/{}.txt", task, name));
  if (!is_vocs && (!path.ends_with(".txt") || std::ranges::count(path, '/') > 1)) return {};
  return name == "trainval" ? "trainval" : usual_split_name(name);
}

/// As "clip/7" of "data/clip/7.jpg". A list's paths often start from elsewhere.
std::string folder_and_stem(std::string_view path) {
  const std::string_view folders = path.substr(0, path.rfind('/') + 1);
  const std::string folder = fs::path(folders).parent_path().filename();
  return (folder.empty() || folder == "." ? "" : folder + '/') + std::string(stem_of(path));
}

/// A line is a picture's path, or starts with its path or its stem.
std::string listed_picture(std::string line) {
  std::ranges::replace(line, '\\', '/');
  const std::string first = line.substr(0, line.find_first_of(" \t"));
  if (has_image_extension(first)) return folder_and_stem(first);
  return has_image_extension(line) ? folder_and_stem(line) : first;
}

PictureSplits splits_by_lists(const fs::path& folder, PairedFolder& paired, std::string_view format,
                              const OpenOptions& options, std::vector<PassedOver>& passed_over) {
  const auto lists = std::ranges::stable_partition(
      paired.others, [&](const std::string& path) { return listed_split(path, format).empty(); });
  std::multimap<std::string, std::size_t> numbers;
  for (std::size_t number = 0; !lists.empty() && number < paired.pictures.size(); ++number) {
    numbers.emplace(stem_of(paired.pictures[number].path), number);
    numbers.emplace(folder_and_stem(paired.pictures[number].path), number);
  }
  PictureSplits splits;
  for (const std::string& path : lists) {
    std::vector<std::size_t>& pictures = splits[listed_split(path, format)];
    std::vector<std::string_view> unknown;
    const std::string text = read_short_text(folder / path, options);
    for (const std::string_view line : lines_of(text)) {
      const std::string whole(line);
      const auto [first, end] =
          numbers.equal_range(numbers.contains(whole) ? whole : listed_picture(whole));
      for (auto found = first; found != end; ++found) pictures.push_back(found->second);
      if (first == end && !line.empty() && line[0] != '#') unknown.push_back(line);
    }
    if (unknown.empty()) continue;
    passed_over.push_back({fmt::format("{} of the lines in {}, such as {}, which name no picture",
                                       unknown.size(), path, quoted_cell(unknown[0]))});
  }
  paired.others.erase(lists.begin(), lists.end());
  // Oxford's pets have only "trainval" and "test".
  if (splits.contains("trainval")) splits.try_emplace("train", splits["trainval"]);
  for (auto& [split, pictures] : splits) {
    std::ranges::sort(pictures);
    pictures.erase(std::ranges::unique(pictures).begin(), pictures.end());
  }
  return splits;
}

}  // namespace

std::vector<std::size_t> pictures_of_split(const fs::path& folder, PairedFolder& paired,
                                           const AnnotationSet& set, std::string_view format,
                                           const OpenOptions& options, Account& account) {
  std::set<std::string_view> annotated;
  for (const auto& [picture, path] : set.files) annotated.insert(paired.pictures[picture].split);
  PictureSplits splits;
  std::vector<PassedOver> passed_over;
  if (annotated.size() == 1) splits = splits_by_lists(folder, paired, format, options, passed_over);
  if (splits.empty()) splits = splits_by_folders(paired, set);

  std::set<std::string_view> available;
  for (const auto& [split, pictures] : splits) available.insert(split);
  const std::string split = choose_usual_split(folder, options, available);
  account = account_of_split(std::string(format), split, available);
  account.passed_over = passed_over;
  if (splits[split].empty()) {
    fail<DataError>("{}: the list of the split '{}' names none of its pictures", folder.native(),
                    split);
  }
  return std::move(splits[split]);
}

}  // namespace headrace::detail
