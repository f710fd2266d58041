#include "datasets/archive/members.h"

#include <algorithm>
#include <unordered_map>

#include "datasets/common/files.h"
#include "datasets/containers/member_path.h"
#include "datasets/folder/listing.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/codecs/extensions.h"
#include "src/codecs/formats.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

bool starts_as_image_member(const ArchivedFolder& folder, std::size_t member) {
  // What cannot be read then fails, instead of going missing.
  const std::optional<std::string> start = folder.read_start(member, signature_bytes);
  return !start ||
         starts_as_image({reinterpret_cast<const std::uint8_t*>(start->data()), start->size()});
}

class MemberTree final : public ImageTree {
 public:
  MemberTree(const ArchivedFolder& folder, const std::filesystem::path& name)
      : prefix_length_((name / "").native().size()) {
    std::vector<std::size_t> unknown;
    for (std::size_t member = 0; member < folder.members.size(); ++member) {
      const std::string_view path = folder.members[member].path;
      if (is_hidden_member(path)) continue;
      // Of two members with one path, unpacking leaves the later.
      if (!members_.insert_or_assign(path, member).second) continue;
      const std::optional<bool> is_image = is_image_by_name(path.substr(path.rfind('/') + 1));
      if (is_image.has_value()) {
        add_file(path, *is_image);
      } else {
        unknown.push_back(member);
      }
    }
    std::vector<std::uint8_t> are_images(unknown.size());
    run_waiting_tasks(unknown.size(), [&](std::size_t index) {
      are_images[index] = starts_as_image_member(folder, unknown[index]) ? 1 : 0;
    });
    for (std::size_t index = 0; index < unknown.size(); ++index) {
      add_file(folder.members[unknown[index]].path, are_images[index] != 0);
    }
    for (auto& [path, contents] : folders_) {
      std::ranges::sort(contents.images);
      std::ranges::sort(contents.folders);
    }
  }

  // These take paths that start with the folder's name.
  TreeFolder list(const std::filesystem::path& folder) const override {
    return contents_of(folder);
  }

  bool walk(const std::filesystem::path& root, VisitFile visit) const override {
    return enter(root, "", visit);
  }

  std::string_view within(const std::filesystem::path& path) const {
    std::string_view rest = path.native();
    rest.remove_prefix(std::min(prefix_length_, rest.size()));
    if (rest.ends_with('/')) rest.remove_suffix(1);
    return rest;
  }

  std::size_t find(std::string_view member_path) const { return members_.at(member_path); }

 private:
  const TreeFolder& contents_of(const std::filesystem::path& folder) const {
    const auto found = folders_.find(within(folder));
    return found == folders_.end() ? nothing_ : found->second;
  }

  bool enter(const std::filesystem::path& root, const std::string& prefix, VisitFile visit) const {
    const TreeFolder& contents = contents_of(root / prefix);
    const auto visit_image = [&](const std::string& name) { return visit(prefix + name, true); };
    const auto visit_other = [&](const std::string& name) { return visit(prefix + name, false); };
    const auto visit_folder = [&](const std::string& name) {
      return enter(root, prefix + name + '/', visit);
    };
    return std::ranges::all_of(contents.images, visit_image) &&
           std::ranges::all_of(contents.other_files, visit_other) &&
           std::ranges::all_of(contents.folders, visit_folder);
  }

  void add_file(std::string_view path, bool is_image) {
    auto kind = is_image ? &TreeFolder::images : &TreeFolder::other_files;
    for (; !path.empty(); kind = &TreeFolder::folders) {
      const std::size_t slash = path.rfind('/');
      const std::string_view parent = path.substr(0, slash == std::string_view::npos ? 0 : slash);
      const auto [folder, is_new] = folders_.try_emplace(parent);
      (folder->second.*kind).emplace_back(path.substr(slash + 1));
      if (!is_new) return;
      path = parent;
    }
  }

  std::size_t prefix_length_;
  std::unordered_map<std::string_view, std::size_t> members_;
  std::unordered_map<std::string_view, TreeFolder> folders_;
  TreeFolder nothing_;
};

void refuse_inner_archives(const ArchivedFolder& folder, const std::filesystem::path& name) {
  for (const ArchivedFolder::Member& member : folder.members) {
    if (!has_extension(member.path, ".zip") && !has_extension(member.path, ".tar")) continue;
    fail<DataError>("{}: it holds archives, such as {}, and no images; unpack it first",
                    name.native(), member.path);
  }
}

struct MemberNames {
  std::vector<std::string> archives;
  /// What comes before a key in a member's path.
  std::string root;
  Strings keys{};
  std::vector<std::uint32_t> archive_of{};
};

}  // namespace

Dataset open_archived_folder(const ArchivedFolder& folder, const std::filesystem::path& name,
                             const OpenOptions& options, Account account) {
  const MemberTree tree(folder, name);
  if (!tree.holds_images(name)) refuse_inner_archives(folder, name);
  Listing listing = list_images(tree, name, options);
  if (account.splits.empty()) {
    account.split = listing.account.split;
    account.splits = listing.account.splits;
  }
  for (const PassedOver& passed : listing.account.passed_over) {
    // What is inside an archive cannot be opened by itself.
    account.passed_over.push_back(
        {passed.what, passed.remedy.empty() ? "" : "once it is unpacked, " + passed.remedy});
  }
  if (listing.is_flat) mix_classes(listing);

  const auto names = std::make_shared<MemberNames>(
      MemberNames{folder.archives, std::string(tree.within(listing.root))});
  if (!names->root.empty()) names->root += '/';
  std::vector<std::size_t> members;
  for (const Listing::Entry& entry : listing.entries) {
    members.push_back(tree.find(names->root + entry.path));
    names->keys.push_back(entry.path);
    names->archive_of.push_back(folder.members[members.back()].archive);
  }
  const auto key = [names](std::size_t index) { return std::string(names->keys[index]); };
  const auto origin = [names](std::size_t index) {
    const std::string& archive = names->archives[names->archive_of[index]];
    return fmt::format("{}/{}{}", archive, names->root, names->keys[index]);
  };
  return make_dataset({members.size(),
                       origin,
                       key,
                       {folder.images(members)},
                       listing.labels(),
                       std::move(account)});
}

}  // namespace headrace::detail
