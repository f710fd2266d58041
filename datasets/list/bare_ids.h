#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>

#include "headrace/datasets.h"

namespace headrace::detail {

/// A table's column that names images but for their extensions.
struct BareIds {
  std::size_t column = 0;
  std::filesystem::path folder{};
  /// The usual one, with its dot, and each listed image's own by its id.
  std::string extension{};
  std::unordered_map<std::string, std::string> extensions{};

  /// An id whose image is missing must not pass for the column's name.
  bool is_id(const std::string& cell) const {
    const bool has_digit = cell.find_first_of("0123456789") != std::string::npos;
    return extensions.contains(cell) || (has_digit && cell.find(' ') == std::string::npos);
  }

  void add_extension(std::string& id) const {
    const auto own = extensions.find(id);
    if (!id.empty()) id += own != extensions.end() ? own->second : extension;
  }
};

/// Looks in `root`, or if that is empty up to two folders down from the table. Read as a table,
/// such a file would train without its images. Throws `DataError` if they could be in several
/// folders.
std::optional<BareIds> find_bare_ids(const std::filesystem::path& path,
                                     const std::filesystem::path& root, const OpenOptions& options);

}  // namespace headrace::detail
