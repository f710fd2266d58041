#include "datasets/parquet/split_files.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/split_names.h"
#include "datasets/folder/walk.h"
#include "datasets/parquet/parquet.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view parquet_magic = "PAR1";

/// Spark and Delta keep their own records under names that start with an underscore.
bool is_parquet_name(std::string_view path) {
  const bool is_record = path.starts_with('_') || path.find("/_") != std::string_view::npos;
  return !is_record && (has_extension(path, ".parquet") || has_extension(path, ".pq"));
}

/// "train" for "train-00000-of-00004.parquet"; empty for a name of any other form.
std::string_view split_of_shard(std::string_view name) {
  constexpr std::size_t digits = 5;
  const std::size_t of = name.rfind("-of-");
  if (of == std::string_view::npos || of < digits + 2 || name[of - digits - 1] != '-') return {};
  const bool is_numbered = name.find_first_not_of("0123456789", of - digits) == of;
  return is_numbered && is_parquet_name(name) ? name.substr(0, of - digits - 1) : "";
}

bool has_shards(const FolderContents& contents) {
  return std::ranges::any_of(contents.files,
                             [](const std::string& name) { return !split_of_shard(name).empty(); });
}

struct FileInSplit {
  /// Empty if its path names none.
  std::string split;
  /// Its folders, but for one that names the split. Hugging Face has one for each configuration.
  fs::path group;
};

FileInSplit place_file(const fs::path& relative, const fs::path& top) {
  FileInSplit place;
  for (const fs::path& folder : relative.parent_path()) {
    const std::string& name = folder.native();
    const std::size_t equals = name.find('=');
    if (name.starts_with("split=")) {
      place.split = name.substr(equals + 1);
    } else if (equals != std::string::npos) {
      fail<DataError>(
          "{}: its folders are partitions by '{}', a column that the files lack; open one of them, "
          "or pass pyarrow.parquet.read_table of this folder to ArrowDataset",
          top.native(), name.substr(0, equals));
    } else if (split_in_name(name)) {
      place.split = name;
    } else {
      place.group /= folder;
    }
  }
  const std::string name = relative.filename();
  if (!split_of_shard(name).empty() && (place.split.empty() || split_in_name(name))) {
    place.split = split_of_shard(name);
  } else if (place.split.empty()) {
    place.split = split_in_name(relative.stem().native()).value_or("");
  }
  return place;
}

/// A missing shard would otherwise only make the data smaller.
void expect_all_shards(const std::vector<fs::path>& files) {
  const std::string name = files[0].filename();
  if (split_of_shard(name).empty()) return;
  const std::size_t count = std::strtoull(name.c_str() + name.rfind("-of-") + 4, nullptr, 10);
  if (count == files.size()) return;
  fail<DataError>(
      "{}: it is one of {} files, and its split has {}; get those that are missing and remove any "
      "others, or open single files and concatenate them",
      files[0].native(), count, files.size());
}

/// Numbers go by their values, so that "part-10" follows "part-9".
bool is_earlier_part(const fs::path& left, const fs::path& right) {
  return strverscmp(left.c_str(), right.c_str()) < 0;
}

using FilesBySplit = std::map<std::string, std::vector<fs::path>>;

FilesBySplit files_by_split(const fs::path& folder, const OpenOptions& options, Account& account) {
  FilesBySplit splits;
  std::set<std::string> groups;
  UnreadFiles unread;
  StorageTree(options).walk(folder, [&](const std::string& path, bool /*is_image*/) {
    if (!is_parquet_name(path)) {
      unread.add(path);
      return true;
    }
    const FileInSplit place = place_file(path, folder);
    splits[place.split].push_back(folder / path);
    groups.insert(place.group.empty() ? "." : place.group);
    return true;
  });
  unread.report(account);
  if (splits.empty()) fail<DataError>("{}: there are no Parquet files in it", folder.native());
  if (groups.size() > 1) {
    fail<DataError>("{}: its folders {} and {} may hold different data sets; open one of them",
                    folder.native(), *groups.begin(), *groups.rbegin());
  }
  if (splits.size() > 1 && splits.contains("")) {
    const auto& [name, files] = *splits.rbegin();
    fail<DataError>("{}: {} is in the split '{}', and {} is in none; move it, or open one file",
                    folder.native(), files[0].native(), name, splits[""][0].native());
  }
  for (auto& [name, files] : splits) std::ranges::sort(files, is_earlier_part);
  return splits;
}

/// By its own name, or else by another for the same split, as "valid" is for "validation".
FilesBySplit::const_iterator split_called(const FilesBySplit& splits, const std::string& wanted) {
  const std::string_view usual = usual_split_name(wanted);
  if (splits.contains(wanted) || usual.empty()) return splits.find(wanted);
  const auto is_alike = [&](const auto& split) { return usual_split_name(split.first) == usual; };
  return std::ranges::find_if(splits, is_alike);
}

}  // namespace

bool is_plainly_parquet(const fs::path& path, const OpenOptions& options) {
  if (is_folder(path, options)) {
    const auto top = list_folder(path, options);
    return has_shards(*top) || (std::ranges::binary_search(top->folders, "data") &&
                                has_shards(*list_folder(path / "data", options)));
  }
  if (first_bytes(path, parquet_magic.size(), options) != parquet_magic) return false;
  // A table's first column may have that name too.
  const std::shared_ptr<const ByteSource> file = open_for_probing(path, options);
  const std::size_t length = parquet_magic.size();
  return is_parquet_name(path.filename().native()) ||
         read_text(*file, file->size() - length, length) == parquet_magic;
}

bool holds_parquet(const fs::path& folder, const OpenOptions& options) {
  return !StorageTree(options).walk(
      folder, [](const std::string& path, bool /*is_image*/) { return !is_parquet_name(path); });
}

ParquetSplit find_parquet_split(const fs::path& path, const OpenOptions& options) {
  ParquetSplit found{.files = {path}, .account = {.format = "parquet"}};
  const FilesBySplit splits = is_folder(path, options)
                                  ? files_by_split(path, options, found.account)
                                  : FilesBySplit{{"", {path}}};
  if (splits.contains("")) {
    expect_no_split(path, options);
    found.files = splits.at("");
    return found;
  }
  for (const auto& [name, files] : splits) found.account.splits.push_back(name);
  const auto training = split_called(splits, "train");
  auto chosen = options.split.empty() ? training : split_called(splits, options.split);
  if (options.split.empty() && splits.size() == 1) chosen = splits.begin();
  if (chosen == splits.end()) {
    const std::vector<std::string>& names = found.account.splits;
    fail<UsageError>("{}: there is no split '{}', only {}", path.native(),
                     options.split.empty() ? "train" : options.split,
                     list_text(std::vector<std::string_view>(names.begin(), names.end())));
  }
  expect_all_shards(chosen->second);
  found.account.split = chosen->first;
  found.files = chosen->second;
  if (training != splits.end() && training != chosen) found.training = training->second;
  return found;
}

}  // namespace headrace::detail
