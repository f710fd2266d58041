// A folder of tar shards, or of Kaggle's train.zip and test.zip.

#include <algorithm>
#include <map>

#include "datasets/archive/archives.h"
#include "datasets/archive/samples.h"
#include "datasets/archive/shard_listing.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/labels.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

/// The files in a folder and in its folders, in order.
std::vector<std::string> files_near_top(const fs::path& folder, const OpenOptions& options) {
  const auto top = list_folder(folder, options);
  std::vector<std::shared_ptr<const FolderContents>> inner(top->folders.size());
  run_waiting_tasks(inner.size(), [&](std::size_t index) {
    inner[index] = list_folder(folder / top->folders[index], options);
  });
  std::vector<std::string> files = top->files;
  for (std::size_t index = 0; index < inner.size(); ++index) {
    for (const std::string& name : inner[index]->files) {
      files.push_back(top->folders[index] + '/' + name);
    }
  }
  std::ranges::sort(files);
  return files;
}

/// The tar files, or else the ZIP files, unless the `format` says which.
std::vector<std::string> find_archives(const std::vector<std::string>& files,
                                       std::string_view format) {
  std::vector<std::string> tars;
  std::vector<std::string> zips;
  for (const std::string& name : files) {
    // A gzipped shard is listed so that it fails, unless `gunzip --keep` has left it behind.
    const bool is_gzipped = has_extension(name, ".tgz") || has_extension(name, ".tar.gz");
    const bool has_twin = std::ranges::binary_search(files, name.substr(0, name.rfind('.')));
    if (has_extension(name, ".tar") || (is_gzipped && !has_twin)) tars.push_back(name);
    if (has_extension(name, ".zip") && !has_extension(name, ".csv.zip")) zips.push_back(name);
  }
  if (format == "tar" || format == "web_dataset") return tars;
  return format == "zip" || tars.empty() ? zips : tars;
}

std::optional<std::string_view> split_of_archive(std::string name) {
  std::ranges::replace(name, '/', '-');
  return split_in_name(name);
}

Dataset open_archives(const fs::path& folder, const std::vector<fs::path>& paths,
                      const OpenOptions& options, const Account& account = {}) {
  if (!has_extension(paths[0].native(), ".zip")) return open_tars(paths, folder, options, account);
  if (paths.size() == 1) return open_zip(paths[0], options, account);
  fail<DataError>("{}: it holds several ZIP archives; open one, such as {}", folder.native(),
                  paths[0].native());
}

bool is_shard_of_samples(const fs::path& path, const OpenOptions& options) {
  if (has_extension(path.native(), ".zip")) return false;
  Account unused;
  ShardLister lister(std::make_shared<const Shards>(std::vector{path}, options), options);
  return !is_archived_folder(lister.next(unused));
}

}  // namespace

std::vector<fs::path> tars_in_folder(const fs::path& folder, const OpenOptions& options) {
  std::vector<fs::path> tars;
  for (const std::string& name : find_archives(files_near_top(folder, options), "tar")) {
    tars.push_back(folder / name);
  }
  return tars;
}

std::optional<Dataset> try_open_archive_folder(const fs::path& path, const OpenOptions& options) {
  if (!is_folder(path, options)) return std::nullopt;
  const std::vector<std::string> files = files_near_top(path, options);
  const std::vector<std::string> names = find_archives(files, options.format);
  if (names.empty()) return std::nullopt;
  const bool is_divided = split_of_archive(names[0]).has_value();
  std::map<std::string_view, std::vector<fs::path>> by_split;
  std::set<std::string_view> available;
  for (const std::string& name : names) {
    const std::optional<std::string_view> split = split_of_archive(name);
    if (split.has_value() != is_divided) {
      fail<DataError>(
          "{}: only one of {} and {} is named for a split; open a file, or a pattern such as "
          "'train-{{000..012}}.tar'",
          path.native(), names[0], name);
    }
    by_split[split.value_or("train")].push_back(path / name);
    available.insert(split.value_or("train"));
  }
  const std::string split = is_divided ? choose_usual_split(path, options, available) : "train";
  Account account = account_of_split({}, split, available);
  UnreadFiles unread;
  for (std::string_view name : files) {
    const std::size_t ending = name.ends_with(index_extension) ? index_extension.size() : 0;
    const std::string_view archive = name.substr(0, name.size() - ending);
    if (!std::binary_search(names.begin(), names.end(), archive)) unread.add(name);
  }
  unread.report(account);
  if (!is_divided) return open_archives(path, by_split[split], options, account);

  OpenOptions whole = options;
  whole.split.clear();
  const TableTask task = options.table.task;
  const bool needs_classes = task == TableTask::automatic || task == TableTask::classes;
  if (!needs_classes || split == "train" || !available.contains("train") ||
      !options.classes.empty()) {
    return open_archives(path, by_split[split], whole, account);
  }
  // A shard's class numbers need no look at the training split. A folder called "2" is a name, and
  // comes after "10".
  if (task == TableTask::automatic && is_shard_of_samples(by_split[split][0], options)) {
    Dataset dataset = open_archives(path, by_split[split], whole, account);
    if (are_numbers(dataset.schema().classes)) return dataset;
  }
  whole.classes = open_archives(path, by_split["train"], whole).schema().classes;
  return open_archives(path, by_split[split], whole, account);
}

}  // namespace headrace::detail
