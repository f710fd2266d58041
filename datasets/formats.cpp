#include "datasets/formats.h"

#include <algorithm>
#include <array>

#include "datasets/files.h"
#include "datasets/split_names.h"
#include "datasets/table/table_options.h"
#include "datasets/text/text_file.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/system/files/folder.h"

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

std::string detail::choose_split(const std::filesystem::path& path, const OpenOptions& options,
                                 std::span<const std::string_view> available) {
  std::string split = options.split.empty() ? "train" : options.split;
  if (std::ranges::count(available, split) == 0) {
    fail<UsageError>("{}: there is no split '{}', only {}", path.native(), split,
                     list_text(available));
  }
  return split;
}

std::string detail::choose_usual_split(const std::filesystem::path& path,
                                       const OpenOptions& options,
                                       const std::set<std::string_view>& available) {
  if (options.split.empty() && available.size() == 1) return std::string(*available.begin());
  const std::string_view usual = usual_split_name(options.split);
  if (!usual.empty() && available.contains(usual)) return std::string(usual);
  return choose_split(path, options, std::vector(available.begin(), available.end()));
}

void detail::expect_no_split(const std::filesystem::path& path, const OpenOptions& options) {
  if (options.split.empty() || options.split == "train") return;
  fail<UsageError>("{}: there is no split '{}', as the data is not divided", path.native(),
                   options.split);
}

Dataset open(const std::filesystem::path& path, const OpenOptions& options) {
  Dataset dataset = open_any(path, options);
  // The readers of text heed these options themselves.
  if (!detail::is_text_file(path)) detail::expect_table_options_met(dataset, path, options.table);
  return dataset;
}

}  // namespace headrace
