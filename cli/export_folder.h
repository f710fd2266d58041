#pragma once

#include <filesystem>
#include <string>

#include "headrace/schema.h"

namespace headrace::cli {

inline constexpr std::string_view keys_file = "keys.txt";

inline std::string values_file(const SourceSpec& source) {
  return source.name + ".npy";
}

inline std::string shapes_file(const SourceSpec& source) {
  return source.name + ".shapes.npy";
}

/// Throws unless each source can have files of its own.
void check_exportable(const Schema& schema);

/// Throws a `UsageError` if exporting these sources would replace a file that no export wrote, or
/// leave an earlier export's array among them. The user may have renamed that, so it is not
/// removed.
void check_export_folder(const std::filesystem::path& folder, const Schema& schema);

}  // namespace headrace::cli
