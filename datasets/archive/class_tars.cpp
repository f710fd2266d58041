#include "datasets/archive/class_tars.h"

#include <algorithm>
#include <set>

#include "datasets/archive/shard_listing.h"
#include "datasets/common/files.h"
#include "datasets/common/role_words.h"
#include "datasets/folder/class_names.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

bool has_only_loose_files(const std::vector<TarMember>& members) {
  return std::ranges::all_of(members, [](const TarMember& member) {
    const std::string& name = member.name;
    return class_in_path(name).empty() && class_in_name(name).empty() &&
           !has_extension(name, ".tar");
  });
}

std::string without_digits(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

/// Shards differ only in their numbers, or in the two letters that `split` ends them with.
/// ImageNet's classes are such as "n01440764".
bool are_named_as_classes(const std::vector<std::string>& names) {
  std::set<std::string> different;
  for (const std::string& name : names) {
    std::string letters = without_digits(name);
    if (letters.empty() || std::ranges::any_of(words_in_name(letters), is_part_word)) return false;
    const std::size_t gap = letters.find_last_of("_-.");
    if (gap != std::string::npos && gap + 3 >= letters.size()) letters.resize(gap);
    different.insert(letters == "n" ? name : letters);
  }
  return different.size() == names.size();
}

}  // namespace

void open_inner_tars(const Shards& shards, ListedShards& listed, const OpenOptions& options) {
  for (std::size_t shard = 0; shard < listed.size(); ++shard) {
    const std::vector<TarMember>& outer = listed[shard];
    const auto is_tar = [](const TarMember& member) { return has_extension(member.name, ".tar"); };
    if (!std::ranges::all_of(outer, is_tar)) continue;
    ListedShards inner(outer.size());
    run_waiting_tasks(outer.size(), [&](std::size_t index) {
      const std::string origin = shards.path(shard) + '/' + outer[index].name;
      inner[index] = read_tar_members(MemberContents(shards.file(shard), outer[index]), origin,
                                      options.encoding);
    });
    std::vector<TarMember> members;
    for (std::size_t index = 0; index < outer.size(); ++index) {
      const std::string folder = outer[index].name.substr(0, outer[index].name.size() - 4) + '/';
      for (const TarMember& member : inner[index]) {
        members.push_back({folder + member.name, outer[index].offset + member.offset, member.size});
      }
    }
    listed[shard] = std::move(members);
  }
}

void name_classes_after_tars(const Shards& shards, ListedShards& listed,
                             const OpenOptions& options) {
  if (listed.size() < 2 || !std::ranges::all_of(listed, has_only_loose_files)) return;
  std::vector<std::string> names(listed.size());
  for (std::size_t shard = 0; shard < names.size(); ++shard) {
    names[shard] = std::filesystem::path(shards.path(shard)).stem();
  }
  const auto is_class = [&](const std::string& name) {
    return std::ranges::count(options.classes, name) > 0;
  };
  const bool is_said = options.classes.empty() ? options.table.task == TableTask::classes
                                               : std::ranges::all_of(names, is_class);
  if (!is_said && !are_named_as_classes(names)) return;
  for (std::size_t shard = 0; shard < names.size(); ++shard) {
    for (TarMember& member : listed[shard]) member.name = names[shard] + '/' + member.name;
  }
}

}  // namespace headrace::detail
