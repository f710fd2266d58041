#include "datasets/archive/members.h"

#include <algorithm>
#include <unordered_map>

#include "datasets/containers/member_path.h"
#include "datasets/folder/listing.h"
#include "src/base/core/fail.h"
#include "src/codecs/extensions.h"
#include "src/codecs/formats.h"
#include "src/system/files/folder.h"

namespace headrace::detail {
namespace {

bool is_image_member(const ArchivedFolder& folder, std::size_t member) {
  const std::string_view path = folder.members[member].path;
  if (is_hidden_member(path)) return false;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (has_image_extension(name)) return true;
  if (has_other_extension(name)) return false;
  // What cannot be read then fails, instead of going missing.
  const std::optional<std::string> start = folder.read_start(member, signature_bytes);
  return !start ||
         starts_as_image({reinterpret_cast<const std::uint8_t*>(start->data()), start->size()});
}

class MemberTree final : public ImageTree {
 public:
  MemberTree(const ArchivedFolder& folder, const std::filesystem::path& name)
      : prefix_length_((name / "").native().size()) {
    for (std::size_t member = 0; member < folder.members.size(); ++member) {
      if (!is_image_member(folder, member)) continue;
      const std::string_view path = folder.members[member].path;
      // Of two members with one path, unpacking leaves the later.
      if (members_.insert_or_assign(path, member).second) add(path);
    }
    for (auto& [path, contents] : folders_) {
      std::ranges::sort(contents.files);
      std::ranges::sort(contents.folders);
    }
  }

  // These take paths that start with the folder's name.
  FolderContents list(const std::filesystem::path& folder) const override {
    return contents_of(folder);
  }

  bool walk(const std::filesystem::path& root,
            FunctionRef<bool(std::string)> visit) const override {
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
  const FolderContents& contents_of(const std::filesystem::path& folder) const {
    const auto found = folders_.find(within(folder));
    return found == folders_.end() ? nothing_ : found->second;
  }

  bool enter(const std::filesystem::path& root, const std::string& prefix,
             FunctionRef<bool(std::string)> visit) const {
    const FolderContents& contents = contents_of(root / prefix);
    const auto visit_file = [&](const std::string& name) { return visit(prefix + name); };
    const auto visit_folder = [&](const std::string& name) {
      return enter(root, prefix + name + '/', visit);
    };
    return std::ranges::all_of(contents.files, visit_file) &&
           std::ranges::all_of(contents.folders, visit_folder);
  }

  void add(std::string_view path) {
    for (auto kind = &FolderContents::files; !path.empty(); kind = &FolderContents::folders) {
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
  std::unordered_map<std::string_view, FolderContents> folders_;
  FolderContents nothing_;
};

struct MemberNames {
  std::vector<std::string> archives;
  /// What comes before a key in a member's path.
  std::string root;
  Strings keys{};
  std::vector<std::uint32_t> archive_of{};
};

}  // namespace

Dataset open_archived_folder(const ArchivedFolder& folder, const std::filesystem::path& name,
                             const OpenOptions& options) {
  const MemberTree tree(folder, name);
  Listing listing = list_images(tree, name, options);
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
  return make_dataset({members.size(), origin, key, {folder.images(members)}, listing.labels()});
}

}  // namespace headrace::detail
