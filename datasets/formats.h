#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "headrace/datasets.h"

// Every format that `open` tries, in order. Its own file defines `try_open_<name>`, which returns
// nothing if the data is in some other format, and throws if it is in this one but unusable.
#define HEADRACE_FORMATS(X) \
  X(pack)                   \
  X(fuel)                   \
  X(idx)                    \
  X(image_folder)

namespace headrace::detail {

#define HEADRACE_DECLARE(name)                                              \
  std::optional<Dataset> try_open_##name(const std::filesystem::path& path, \
                                         const OpenOptions& options);
HEADRACE_FORMATS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

/// The split that `options` asks for, out of those `available`; undivided data has only "train".
/// Any other is a `UsageError`.
std::string choose_split(const std::filesystem::path& path, const OpenOptions& options,
                         std::span<const std::string_view> available);

/// The same, for undivided data.
void expect_no_split(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
