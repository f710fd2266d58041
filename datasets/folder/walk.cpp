#include "datasets/folder/walk.h"

#include <algorithm>
#include <array>
#include <map>

#include "headrace/storage.h"
#include "src/base/core/fail.h"
#include "src/codecs/extensions.h"
#include "src/codecs/formats.h"
#include "src/system/files/folder.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_nesting = 100;

/// Without a loop, links can still multiply the ways to a folder at every level.
constexpr int most_ways_to_a_folder = 1000;

/// Ends in a slash, so that it is a prefix of just the folders within it.
std::string real_path(const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  if (error) fail<IoError>("{}: cannot list: {}", folder.native(), error.message());
  return real / "";
}

bool is_link(const fs::path& path) {
  std::error_code unknown;
  return fs::is_symlink(path, unknown);
}

FolderContents list_candidates(const fs::path& folder) {
  FolderContents contents = list_folder(folder);
  std::erase_if(contents.folders, [&](const std::string& name) {
    return is_link(folder / name) && real_path(folder).starts_with(real_path(folder / name));
  });
  return contents;
}

bool is_image_file(const fs::path& folder, const std::string& name) {
  if (has_image_extension(name)) return true;
  std::error_code unknown;
  if (has_other_extension(name) || !fs::is_regular_file(folder / name, unknown)) return false;
  try {
    const std::unique_ptr<ByteSource> file = local_storage()->open(folder / name);
    std::array<std::uint8_t, signature_bytes> buffer{};
    const auto start = std::span(buffer).first(std::min(buffer.size(), file->size()));
    file->read(0, std::as_writable_bytes(start));
    return starts_as_image(start);
  } catch (const IoError&) {
    return true;  // It then fails when it is read, instead of going missing.
  }
}

class Walk {
 public:
  Walk(const fs::path& root, VisitFile visit) : root_(root), visit_(visit) {}

  /// `prefix` is the folder's path from the root, and `real` its path without links.
  bool enter(const std::string& prefix, const std::string& real) {
    const auto is_within = [&](const std::string& folder) { return folder.starts_with(real); };
    if (std::ranges::any_of(above_, is_within)) return true;
    const fs::path folder = prefix.empty() ? root_ : root_ / prefix;
    check_limits(folder, real);
    const FolderContents contents = list_candidates(folder);
    const auto visit_file = [&](const std::string& name) {
      return visit_(prefix + name, is_image_file(folder, name));
    };
    const auto visit_folder = [&](const std::string& name) {
      const fs::path path = folder / name;
      return enter(prefix + name + '/', is_link(path) ? real_path(path) : real + name + '/');
    };
    above_.push_back(real);
    const bool goes_on = std::ranges::all_of(contents.files, visit_file) &&
                         std::ranges::all_of(contents.folders, visit_folder);
    above_.pop_back();
    return goes_on;
  }

 private:
  void check_limits(const fs::path& folder, const std::string& real) {
    if (above_.size() > deepest_nesting) {
      fail<DataError>("{}: folders may be nested up to {} deep", folder.native(), deepest_nesting);
    }
    if (++ways_[real] > most_ways_to_a_folder) {
      fail<DataError>("{}: links lead to {} in more than {} ways", root_.native(), real,
                      most_ways_to_a_folder);
    }
  }

  const fs::path& root_;
  VisitFile visit_;
  /// The real paths of the folders on the way. A link to one, or to what holds one, is a loop.
  std::vector<std::string> above_;
  std::map<std::string, int> ways_;
};

}  // namespace

TreeFolder LocalTree::list(const fs::path& folder) const {
  FolderContents contents = list_candidates(folder);
  TreeFolder listed{.folders = std::move(contents.folders)};
  for (std::string& name : contents.files) {
    (is_image_file(folder, name) ? listed.images : listed.other_files).push_back(std::move(name));
  }
  return listed;
}

bool LocalTree::walk(const fs::path& root, VisitFile visit) const {
  return Walk(root, visit).enter("", real_path(root));
}

}  // namespace headrace::detail
