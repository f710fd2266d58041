#include <algorithm>
#include <unordered_map>

#include "datasets/archive/archives.h"
#include "datasets/archive/braces.h"
#include "datasets/archive/class_tars.h"
#include "datasets/archive/members.h"
#include "datasets/archive/samples.h"
#include "datasets/archive/web_dataset.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "src/base/core/strings.h"
#include "src/system/files/inflater.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

/// Whether a file is a tar archive. A gzipped one counts, so that it gets its own error.
bool is_tar_file(const fs::path& path, const OpenOptions& options) {
  if (!is_file(path, options)) return false;
  std::string start(tar_block_bytes, '\0');
  Inflater file(open_for_probing(path, options), path);
  start.resize(file.read(std::as_writable_bytes(std::span(start))));
  return starts_as_tar(start);
}

class TarredFolder final : public ArchivedFolder {
 public:
  /// `listed` has the members of every shard, and must outlive it.
  TarredFolder(std::shared_ptr<const Shards> shards, const ListedShards& listed)
      : shards_(std::move(shards)) {
    for (std::size_t shard = 0; shard < listed.size(); ++shard) {
      archives.push_back(shards_->path(shard));
      for (const TarMember& member : listed[shard]) {
        members.push_back({member.name, shard});
        listed_.push_back(&member);
      }
    }
  }

  std::optional<std::string> read_start(std::size_t member, std::size_t count) const override {
    const MemberContents contents(shards_->file(members[member].archive), *listed_[member]);
    return read_text(contents, 0, std::min(count, contents.size()));
  }

  std::shared_ptr<const Column> images(std::span<const std::size_t> chosen) const override {
    ShardParts parts;
    for (const std::size_t member : chosen) {
      parts.add({members[member].archive, listed_[member]->offset, listed_[member]->size});
      parts.depend_on(*listed_[member]);
    }
    return std::make_shared<ShardImages>(image_spec("features"), shards_, std::move(parts));
  }

 private:
  std::shared_ptr<const Shards> shards_;
  std::vector<const TarMember*> listed_;
};

bool has_field(const std::vector<TarMember>& members, const std::string& field) {
  const std::string ending = '.' + lower_case(field);
  const auto has_ending = [&](const TarMember& member) {
    return has_extension(member.name, ending);
  };
  return !field.empty() && std::ranges::any_of(members, has_ending);
}

/// Shards that each count from "0.jpg" would overwrite one another if they were unpacked.
bool share_an_image_path(const ListedShards& listed) {
  std::unordered_map<std::string_view, std::size_t> shard_of;
  for (std::size_t shard = 0; shard < listed.size(); ++shard) {
    for (const TarMember& member : listed[shard]) {
      if (kind_of_member(member) != FieldKind::image) continue;
      if (shard_of.try_emplace(member.name, shard).first->second != shard) return true;
    }
  }
  return false;
}

}  // namespace

Dataset open_tars(const std::vector<fs::path>& paths, const fs::path& name,
                  const OpenOptions& options, Account account) {
  const auto shards = std::make_shared<const Shards>(paths, options);
  const bool is_said = options.format == "tar";
  ShardLister lister(shards, options);
  ListedShards listed;
  bool are_folders = options.format != "web_dataset";
  while (are_folders && lister.has_next()) {
    listed.push_back(lister.next(account));
    const bool has_target = has_field(listed.back(), options.table.target);
    are_folders = is_said || (!has_target && is_archived_folder(listed.back()));
  }
  if (are_folders) {
    name_classes_after_tars(*shards, listed, options);
    open_inner_tars(*shards, listed, options);
  }
  if (are_folders && (is_said || !share_an_image_path(listed))) {
    account.format = "tar";
    return open_archived_folder(TarredFolder(shards, listed), name, options, std::move(account));
  }
  expect_no_split(name, options);
  return open_web_dataset(lister, listed, options, {}, std::move(account));
}

std::optional<Dataset> try_open_tar(const fs::path& path, const OpenOptions& options) {
  if (!is_tar_file(path, options)) return std::nullopt;
  return open_tars({path}, path, options);
}

std::optional<Dataset> try_open_shard_pattern(const fs::path& pattern, const fs::path& name,
                                              const OpenOptions& options) {
  const std::vector<std::string> names = expand_braces(pattern, name);
  if (names[0] == pattern.native()) return std::nullopt;
  const Opening opening(std::vector<fs::path>(names.begin(), names.end()), options);
  return open_tars(opening.paths(), name, opening.options());
}

}  // namespace headrace::detail
