#include "datasets/common/passed_over.h"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "datasets/common/files.h"
#include "src/base/core/strings.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_named = 8;

/// A path's extension in lower case, with its dot; empty if there is none.
std::string extension_of(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return lower_case(name.substr(std::min(name.rfind('.'), name.size())));
}

std::string remedy_for(std::string_view extension) {
  for (const std::string_view known : {".csv", ".tsv", ".zip", ".tar", ".npy", ".npz", ".hdf5"}) {
    if (extension == known) return "open such a file itself to read it";
  }
  if (extension == ".parquet") return "in Python, format=\"parquet\" reads such files";
  if (extension == ".xml") return "--format voc reads Pascal VOC's boxes";
  if (extension == ".txt") return "--format captions or --format yolo reads one beside each image";
  return {};
}

}  // namespace

void UnreadFiles::add(std::string_view path) {
  Group& group = groups_[extension_of(path)];
  if (group.count++ == 0 || path < group.first) group.first = path;
}

void UnreadFiles::report(Account& account, const std::string& remedy) const {
  std::vector<std::pair<std::string, Group>> groups(groups_.begin(), groups_.end());
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& entry) { return entry.second.count; });
  std::size_t others = 0;
  for (std::size_t rank = 0; rank < groups.size(); ++rank) {
    const auto& [extension, group] = groups[rank];
    if (rank >= most_named) {
      others += group.count;
      continue;
    }
    const std::string kind = extension.empty() ? "without an extension" : "named *" + extension;
    account.passed_over.push_back(
        {group.count == 1 ? "the file " + group.first
                          : fmt::format("{} files {}, such as {}", group.count, kind, group.first),
         remedy.empty() ? remedy_for(extension) : remedy});
  }
  if (others == 0) return;
  account.passed_over.push_back(
      {fmt::format("{} more, such as {}", others, groups[most_named].second.first)});
}

void pass_over_rest_of(const std::filesystem::path& folder, std::span<const std::string> used,
                       const OpenOptions& options, Account& account) {
  const auto contents = list_folder(folder, options);
  pass_over(account, "folder", contents->folders, {});
  const std::set<std::string_view> read(used.begin(), used.end());
  UnreadFiles unread;
  for (const std::string& name : contents->files) {
    if (!read.contains(name)) unread.add(name);
  }
  unread.report(account);
}

void pass_over(Account& account, std::string_view noun, std::span<const std::string> names,
               std::string remedy) {
  if (names.empty()) return;
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), most_named))) {
    shown.push_back(fmt::format("'{}'", name));
  }
  if (names.size() > most_named) shown.push_back(fmt::format("{} more", names.size() - most_named));
  const std::string list = list_text(std::vector<std::string_view>(shown.begin(), shown.end()));
  account.passed_over.push_back(
      {fmt::format("the {}{} {}", noun, names.size() > 1 ? "s" : "", list), std::move(remedy)});
}

}  // namespace headrace::detail
