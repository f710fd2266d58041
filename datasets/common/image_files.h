#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>

#include "datasets/common/columns.h"
#include "datasets/common/labels.h"
#include "headrace/account.h"
#include "headrace/datasets.h"
#include "src/base/core/function_ref.h"
#include "src/base/core/strings.h"
#include "src/image/view.h"

namespace headrace::detail {

bool is_listed_url(std::string_view path);

/// Whether a listed path is absolute or a URL, and so starts from no folder.
bool is_whole_path(std::string_view path);

/// A listed path, fit to be shown and saved.
std::string without_secrets(std::string_view path);

/// Where a listed path that is not whole leads from `folder`. In a web address it is escaped.
std::string path_within(const std::filesystem::path& folder, std::string_view path);

/// Opens the files that a list names, from `root` unless their paths are whole.
class ListedFiles {
 public:
  ListedFiles(const std::filesystem::path& root, const OpenOptions& options);

  std::string whole_path(std::string_view listed) const;

  /// For a whole path. Null if that would have to wait, and `fetch` may not.
  std::unique_ptr<ByteSource> open(const std::string& path, const Fetch& fetch) const;

 private:
  std::shared_ptr<const Storage> storage_;
  /// Absolute, so that a change of working folder does no harm.
  std::string root_;
  bool is_on_web_;
};

/// For images whose labels are kept apart from them, and would be wrong for another picture.
struct ImageCheck {
  /// A local image that is written to after this time is refused.
  std::chrono::system_clock::time_point labelled_at = std::chrono::system_clock::time_point::max();
  /// Is given each image as it is opened, with a function that names it, and may throw.
  std::function<void(std::size_t index, const ByteSource& file, FunctionRef<std::string()> name)>
      on_open{};
  /// Is given each image's bytes, and may throw.
  std::function<void(Bytes file, Scratch& scratch)> on_read{};
};

/// The sources that come after the images.
struct Annotations {
  std::vector<std::shared_ptr<const Column>> sources{};
  /// The class names of `targets`, if that is among the sources.
  std::vector<std::string> classes{};
  /// The size of the upright picture that each example's were made on. Where one is not empty, a
  /// picture of another size is a bad example.
  std::vector<Size> sizes{};
};

/// A source of more image files, such as masks. Its type and channels will be its first file's.
std::shared_ptr<const Column> picture_files(std::string name, SourceKind kind,
                                            const std::filesystem::path& root, Strings paths,
                                            const OpenOptions& options);

/// A data set with an image file for each example. `paths` are its keys, and start from `root`
/// unless they are whole.
Dataset open_image_files(const std::filesystem::path& root, Strings paths,
                         std::optional<Labels> labels, Account account, const OpenOptions& options,
                         ImageCheck check = {}, Annotations annotations = {});

}  // namespace headrace::detail
