#pragma once

// How the formats find and read files. A request to storage may take a fifth of a second, and a
// dozen formats ask the same questions. So while an `Opening` lives, these functions remember the
// answers. Any threads may call them.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/datasets.h"
#include "headrace/literals.h"
#include "src/system/files/folder.h"

namespace headrace::detail {

class OpeningStorage;

/// Every public entry starts with one, and goes on with its paths and options. The paths have lost
/// their secrets, and the options have a storage that reads them, through the disk cache if one was
/// asked for. An `Opening` of another's path and options changes nothing.
class Opening {
 public:
  Opening(const std::filesystem::path& path, const OpenOptions& options);
  /// An empty path stays empty.
  Opening(std::vector<std::filesystem::path> paths, OpenOptions options);
  Opening(const Opening&) = delete;
  Opening& operator=(const Opening&) = delete;
  ~Opening();

  const std::filesystem::path& path() const { return paths_[0]; }
  const std::vector<std::filesystem::path>& paths() const { return paths_; }
  const OpenOptions& options() const { return options_; }

 private:
  std::vector<std::filesystem::path> paths_;
  OpenOptions options_;
  /// Null within another `Opening`.
  std::shared_ptr<OpeningStorage> storage_;
};

/// Returns `open(path, options)`, with the path and options of an `Opening`.
template <typename Open>
auto open_located(const std::filesystem::path& path, const OpenOptions& options, Open open) {
  const Opening opening(path, options);
  return open(opening.path(), opening.options());
}

/// The storage itself, which remembers nothing, for a reader to keep.
std::shared_ptr<const Storage> storage_of(const OpenOptions& options);

/// Nothing if there is no such file or folder, or if it is forbidden.
std::optional<FileInfo> describe(const std::filesystem::path& path, const OpenOptions& options);

/// Whether it is a regular file. If its folder has been listed without it, that costs no request.
bool is_file(const std::filesystem::path& path, const OpenOptions& options);

bool is_folder(const std::filesystem::path& path, const OpenOptions& options);

/// Leaves out hidden entries. An empty path is the working folder. Throws `IoError`.
std::shared_ptr<const FolderContents> list_folder(const std::filesystem::path& folder,
                                                  const OpenOptions& options);

/// The storage's own file, for a reader to keep. It keeps the storage alive.
std::shared_ptr<const ByteSource> open_shared(const std::filesystem::path& path,
                                              const OpenOptions& options);

/// A file for use only while opening. If it is the `Opening`'s own path, its first mebibyte is read
/// only once, 64 KiB or more at a time.
std::shared_ptr<const ByteSource> open_for_probing(const std::filesystem::path& path,
                                                   const OpenOptions& options);

/// Up to `count` bytes from the start of a file; none if it is no regular file.
std::string first_bytes(const std::filesystem::path& path, std::size_t count,
                        const OpenOptions& options);

/// The same path whatever the working folder becomes. A URL stays as it is.
std::filesystem::path absolute_path(const std::filesystem::path& path);

std::string read_text(const ByteSource& file, std::uint64_t offset, std::size_t count);

/// A `DataError` for `place`, if one example's `bytes` are over the limit of 1 GiB.
void expect_example_size(std::string_view place, std::uint64_t bytes);

/// Whether a name ends in `extension`, such as ".tar", in any letter case.
bool has_extension(std::string_view name, std::string_view extension);

}  // namespace headrace::detail
