#pragma once

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "datasets/common/files.h"
#include "datasets/folder/image_tree.h"

namespace headrace::detail {

/// A storage's folders, without hidden entries and links back up. A file is an image by its
/// extension where that says, and otherwise by its first bytes. Nesting past the limits is a
/// `DataError`. It lists each folder once, and many at a time. For one thread.
class StorageTree final : public ImageTree {
 public:
  /// `options` must outlive it.
  explicit StorageTree(const OpenOptions& options) : options_(options) {}

  TreeFolder list(const std::filesystem::path& path) const override;
  bool walk(const std::filesystem::path& root, VisitFile visit) const override;
  void list_ahead(const std::filesystem::path& root, std::size_t levels) const override;

 private:
  class Walk;

  struct Place {
    std::filesystem::path path;
    /// Without links. It ends in a slash, so that it is a prefix of just the folders within it.
    std::string real;
  };

  struct Folder {
    /// Null if it has not been listed, or if that gave an `error`.
    std::shared_ptr<const FolderContents> contents;
    std::exception_ptr error;
    /// For each of the files; nothing until its first bytes have been read, if they must be.
    std::vector<std::optional<bool>> is_image;
    /// The path without links of each folder in it.
    std::vector<std::string> real_paths;
  };

  struct File {
    const Place* place;
    Folder* folder;
    std::size_t index;
  };

  Place place_of(const std::filesystem::path& folder) const;

  /// Lists those that have not been. It stops at a failure, and leaves that for `folder_at`.
  bool list_all(std::span<const Place> places) const;
  void follow_links(std::span<const std::pair<const Place*, Folder*>> listed) const;
  Folder& folder_at(const Place& place) const;

  /// The folders in a folder, but for links to what holds it.
  static std::vector<Place> places_in(const Place& place, const Folder& folder);

  /// Adds up to `most` of the files from `first` on of which it is not known what they are.
  static void add_unknown_files(const Place& place, Folder& folder, std::size_t first,
                                std::size_t most, std::vector<File>& files);
  void recognise(std::span<const File> files) const;
  bool is_image(const Place& place, Folder& folder, std::size_t index) const;

  const OpenOptions& options_;
  /// The folders that have been met, by their paths without links.
  mutable std::map<std::string, Folder> folders_;
  mutable std::map<std::string, std::string> real_paths_;
};

}  // namespace headrace::detail
