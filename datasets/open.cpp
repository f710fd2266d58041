#include <algorithm>
#include <array>

#include "datasets/common/files.h"
#include "datasets/table/table_options.h"
#include "datasets/text/text_file.h"
#include "headrace/datasets.h"
#include "src/base/core/fail.h"
#include "src/system/files/folder.h"

// Every format that `open` tries, in order. Its own file defines `try_open_<name>`, which returns
// nothing if the data is in some other format, and throws if it is in this one but unusable.
// Images come before the archives and arrays that are often left beside them. The last four have no
// signature to go by.
#define HEADRACE_FORMATS(X) \
  X(pack)                   \
  X(fuel)                   \
  X(idx)                    \
  X(image_folder)           \
  X(zip)                    \
  X(tar)                    \
  X(npy)                    \
  X(archive_folder)         \
  X(cifar)                  \
  X(libsvm)                 \
  X(image_list)             \
  X(table)

namespace headrace::detail {

#define HEADRACE_DECLARE(name)                                              \
  std::optional<Dataset> try_open_##name(const std::filesystem::path& path, \
                                         const OpenOptions& options);
HEADRACE_FORMATS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

/// For a path that is no file, but a pattern such as "train-{000..012}.tar".
std::optional<Dataset> try_open_shard_pattern(const std::filesystem::path& pattern,
                                              const OpenOptions& options);

}  // namespace headrace::detail

namespace headrace {

using detail::fail;

namespace {

[[noreturn]] void refuse_format(const std::filesystem::path& path) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> packed = {
      {{"7z\xBC\xAF", "7z"},
       {"Rar!", "RAR"},
       {"BZh", "bzip2"},
       {"\3757zXZ", "xz"},
       {"\x28\xB5\x2F\xFD", "Zstandard"}}};
  std::error_code not_a_file;
  if (file_size(path, not_a_file) == 0) fail<DataError>("{}: it is empty", path.native());
  const std::string start = detail::first_bytes(path, 8);
  for (const auto& [signature, name] : packed) {
    if (!start.starts_with(signature)) continue;
    fail<DataError>("{}: it is compressed with {}, which is not read; unpack it", path.native(),
                    name);
  }
  fail<DataError>(
      "{}: it is no supported data set; expected a folder of images, a pack, a ZIP or tar "
      "archive, a CSV or TSV table, or LIBSVM, NumPy, IDX, CIFAR or Fuel's HDF5 files",
      path.native());
}

Dataset open_any(const std::filesystem::path& path, const OpenOptions& options) {
#define HEADRACE_OPENER(name) detail::try_open_##name,
  static constexpr std::array openers = {HEADRACE_FORMATS(HEADRACE_OPENER)};
#undef HEADRACE_OPENER

  std::error_code error;
  if (!exists(std::filesystem::status(path, error))) {
    if (auto shards = detail::try_open_shard_pattern(path, options)) return std::move(*shards);
    fail<IoError>("{}: cannot open: {}", path.native(), error.message());
  }
  for (const auto try_open : openers) {
    if (std::optional<Dataset> dataset = try_open(path, options)) return std::move(*dataset);
  }
  if (detail::is_folder(path)) return ImageFolder(path, options);
  refuse_format(path);
}

}  // namespace

Dataset open(const std::filesystem::path& path, const OpenOptions& options) {
  Dataset dataset = open_any(path, options);
  // The readers of text heed these options themselves.
  if (!detail::is_text_file(path)) detail::expect_table_options_met(dataset, path, options.table);
  return dataset;
}

}  // namespace headrace
