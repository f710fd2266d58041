#include <algorithm>
#include <array>
#include <set>

#include "datasets/common/files.h"
#include "datasets/common/task.h"
#include "datasets/parquet/parquet.h"
#include "datasets/table/table_options.h"
#include "datasets/text/text_file.h"
#include "headrace/account.h"
#include "headrace/arrow.h"
#include "headrace/datasets.h"
#include "headrace/tables.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

// Every format that `open` tries, in order. Its own file defines `try_open_<name>`, which returns
// nothing if the data is in some other format, and throws if it is in this one but unusable.
// Images come before the archives and arrays that are often left beside them. The last four have no
// signature to go by.
#define HEADRACE_FORMATS(X) \
  X(pack)                   \
  X(fuel)                   \
  X(idx)                    \
  X(image)                  \
  X(coco)                   \
  X(metadata_folder)        \
  X(annotated_folder)       \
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

/// For a path that is no file, but a pattern such as "train-{000..012}.tar". The pattern and the
/// options are as the user gave them, since each shard needs the secrets. `name` is for errors.
std::optional<Dataset> try_open_shard_pattern(const std::filesystem::path& pattern,
                                              const std::filesystem::path& name,
                                              const OpenOptions& options);

}  // namespace headrace::detail

namespace headrace {

using detail::fail;

namespace {

[[noreturn]] void refuse_format(const std::filesystem::path& path, const OpenOptions& options) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> packed = {
      {{"7z\xBC\xAF", "7z"},
       {"Rar!", "RAR"},
       {"BZh", "bzip2"},
       {"\3757zXZ", "xz"},
       {"\x28\xB5\x2F\xFD", "Zstandard"}}};
  const std::string start = detail::first_bytes(path, 8, options);
  if (start.empty() && detail::is_file(path, options)) {
    fail<DataError>("{}: it is empty", path.native());
  }
  for (const auto& [signature, name] : packed) {
    if (!start.starts_with(signature)) continue;
    fail<DataError>("{}: it is compressed with {}, which is not read; unpack it", path.native(),
                    name);
  }
  fail<DataError>(
      "{}: it is no supported data set; expected an image or a folder of them, a pack, a ZIP or "
      "tar archive, a CSV or TSV table, or COCO's, LIBSVM, NumPy, IDX, CIFAR or Fuel's HDF5 files; "
      "--format and --separator say how to read text",
      path.native());
}

using TryOpen = std::optional<Dataset> (*)(const std::filesystem::path&, const OpenOptions&);

struct Format {
  std::string_view name;
  TryOpen try_open;
};

#define HEADRACE_FORMAT(name) Format{#name, detail::try_open_##name},
constexpr std::array formats = {HEADRACE_FORMATS(HEADRACE_FORMAT)};
#undef HEADRACE_FORMAT

template <typename Class>
std::optional<Dataset> open_with(const std::filesystem::path& path, const OpenOptions& options) {
  return Class(path, options);
}

/// Tried after those, for a format that was named. One reader may serve several names, and the
/// formats without a signature then take whatever they are given.
constexpr std::array named_formats = {Format{"zip", detail::try_open_archive_folder},
                                      Format{"tar", detail::try_open_archive_folder},
                                      Format{"web_dataset", detail::try_open_tar},
                                      Format{"web_dataset", detail::try_open_archive_folder},
                                      Format{"npy", detail::try_open_zip},
                                      Format{"masks", detail::try_open_metadata_folder},
                                      Format{"captions", detail::try_open_metadata_folder},
                                      Format{"masks", detail::try_open_annotated_folder},
                                      Format{"yolo", detail::try_open_annotated_folder},
                                      Format{"voc", detail::try_open_annotated_folder},
                                      Format{"captions", detail::try_open_annotated_folder},
                                      Format{"masks", detail::try_open_image_list},
                                      Format{"captions", detail::try_open_image_list},
                                      Format{"image_list", detail::try_open_metadata_folder},
                                      Format{"image_folder", open_with<ImageFolder>},
                                      Format{"libsvm", open_with<LibsvmDataset>},
                                      Format{"image_list", open_with<ImageList>},
                                      Format{"table", open_with<TableDataset>}};

Dataset open_named(const std::filesystem::path& path, const OpenOptions& options) {
  std::vector<Format> all(formats.begin(), formats.end());
  all.insert(all.end(), named_formats.begin(), named_formats.end());
  std::set<std::string_view> names = {"parquet"};
  for (const auto& [name, try_open] : all) {
    // These readers of folders go by the names that `named_formats` gives them.
    if (name == "metadata_folder" || name == "annotated_folder" || name == "archive_folder")
      continue;
    names.insert(name);
    if (name != options.format) continue;
    if (std::optional<Dataset> dataset = try_open(path, options)) return std::move(*dataset);
  }
  if (names.contains(options.format)) {
    fail<DataError>("{}: it is not in the format '{}'", path.native(), options.format);
  }
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail<UsageError>("--format: {}", detail::unknown_name("format", options.format, known));
}

[[noreturn]] void refuse_missing(const std::filesystem::path& path, const OpenOptions& options) {
  // The storage knows the cause.
  detail::open_shared(path, options);
  fail<IoError>("{}: the storage opens it, but does not find it; override Storage::describe too",
                path.native());
}

/// Parquet is not among `formats`, since it needs a decoder and has options of its own.
Dataset open_any(const std::filesystem::path& path, const OpenOptions& options,
                 const detail::ParquetReading& parquet) {
  if (!detail::describe(path, options)) refuse_missing(path, options);
  if (options.format == "parquet") return open_parquet(path, options, parquet);
  if (!options.format.empty()) return open_named(path, options);
  if (detail::is_plainly_parquet(path, options)) return open_parquet(path, options, parquet);
  for (const auto& [name, try_open] : formats) {
    if (std::optional<Dataset> dataset = try_open(path, options)) return std::move(*dataset);
  }
  if (!detail::is_folder(path, options)) refuse_format(path, options);
  if (detail::holds_parquet(path, options)) return open_parquet(path, options, parquet);
  return ImageFolder(path, options);
}

/// The readers that have targets to choose from have heeded the option, or failed.
void expect_options_met(const Dataset& dataset, const std::filesystem::path& path,
                        TableOptions table) {
  const Account found = account(dataset);
  if (found.format == "parquet") return;
  if (found.format != "pack" && !table_layout(dataset).empty()) return;
  const bool has_choice =
      found.format == "image_list" || found.format == "npy" || found.format == "web_dataset";
  if (has_choice || found.target == table.target || table.task == TableTask::none)
    table.target.clear();
  detail::expect_table_options_met(dataset, path, table);
}

}  // namespace

Dataset open(const std::filesystem::path& path, const OpenOptions& options) {
  return open_with_parquet(path, {}, options);
}

Dataset open_with_parquet(const std::filesystem::path& path, const ParquetDecoder& decoder,
                          const OpenOptions& options, const ArrowOptions& arrow) {
  const detail::Opening opening(path, options);
  const std::filesystem::path& located = opening.path();
  const bool has_only_root = !arrow.root.empty() && arrow.columns.empty() && !arrow.as_table;
  if (has_only_root && detail::is_text_file(located, opening.options()) &&
      !detail::is_plainly_parquet(located, opening.options())) {
    return ImageList(path, options, {.root = arrow.root});
  }
  std::optional<Dataset> dataset;
  if (!detail::describe(located, opening.options())) {
    dataset = detail::try_open_shard_pattern(path, located, options);
  }
  if (!dataset) dataset = open_any(located, opening.options(), {decoder, arrow});
  const bool has_arrow_options = !arrow.columns.empty() || arrow.as_table || !arrow.root.empty();
  if (has_arrow_options && account(*dataset).format != "parquet") {
    fail<UsageError>(
        "{}: columns, as_table and root are for Parquet, and its format is {}; root also serves a "
        "list of images or COCO's JSON file",
        located.native(), account(*dataset).format);
  }
  expect_options_met(*dataset, located, options.table);
  return detail::with_task(*dataset, located, options);
}

}  // namespace headrace
