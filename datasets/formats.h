#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "headrace/datasets.h"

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

/// The split that `options` asks for, out of those `available`; undivided data has only "train".
/// Any other is a `UsageError`.
std::string choose_split(const std::filesystem::path& path, const OpenOptions& options,
                         std::span<const std::string_view> available);

/// The same, out of splits under their usual names: "val" finds "valid", and a sole split need not
/// be asked for.
std::string choose_usual_split(const std::filesystem::path& path, const OpenOptions& options,
                               const std::set<std::string_view>& available);

/// The same, for undivided data.
void expect_no_split(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
