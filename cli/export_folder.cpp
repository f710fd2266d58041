#include "export_folder.h"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/error.h"
#include "headrace/printable.h"
#include "npy_file.h"

namespace headrace::cli {

void check_exportable(const Schema& schema) {
  for (const SourceSpec& source : schema.sources) {
    const char* remedy = "give it another name with rename in --pipeline";
    if (source.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      throw DataError(fmt::format("the source '{}' cannot name a file; {}",
                                  printable_text(source.name), remedy));
    }
    if (schema.contains(source.name + ".shapes")) {
      throw DataError(fmt::format("the source '{0}.shapes' would pass for the shapes of '{0}'; {1}",
                                  source.name, remedy));
    }
    if (source.dtype == DType::bfloat16) {
      throw UsageError(fmt::format(
          "export: '{}' is bfloat16, which .npy files lack; add cast(float32) to the pipeline, "
          "which keeps every value",
          source.name));
    }
  }
}

void check_export_folder(const std::filesystem::path& folder, const Schema& schema) {
  std::set<std::string> ours;
  for (const SourceSpec& source : schema.sources) {
    ours.insert({values_file(source), shapes_file(source)});
  }
  std::set<std::string> foreign;
  std::set<std::string> stale;
  bool replaces_export = false;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    std::error_code absent;
    if (path.extension() != ".npy" || !is_regular_file(path, absent)) continue;
    const bool is_exported = NpyFile::has_written(path);
    const std::string name = path.filename();
    if (ours.contains(name) && is_exported) replaces_export = true;
    if (ours.contains(name) && !is_exported) foreign.insert(name);
    if (!ours.contains(name) && is_exported) stale.insert(name);
  }
  // Keys are an export's only beside its arrays, so they go with the last of those.
  if (!replaces_export && is_regular_file(folder / keys_file)) {
    (stale.empty() ? foreign : stale).emplace(keys_file);
  }

  const auto refuse = [&](const std::set<std::string>& names, std::string_view problem) {
    if (names.empty()) return;
    throw UsageError(fmt::format("{} holds {}, {}; remove {}, or give another --out",
                                 folder.native(), fmt::join(names, ", "), problem,
                                 names.size() == 1 ? "it" : "them"));
  };
  refuse(foreign, "which is no part of an export, and would be replaced");
  refuse(stale, "from an earlier export of other sources");
}

}  // namespace headrace::cli
