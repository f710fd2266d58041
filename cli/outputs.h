#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::cli {

/// A file that a command is going to write.
struct Output {
  std::filesystem::path path{};
  /// What an earlier file of its kind starts with, if no data does. Such a file may be replaced
  /// even in a folder that is read.
  std::optional<std::string_view> signature{};
};

/// Throws a `UsageError` if an output would replace one of the `inputs`, a file in one that is a
/// folder, or another output.
void protect_inputs(const std::vector<std::string>& inputs, const std::vector<Output>& outputs);

/// At most `count`; none if the file cannot be read.
std::string first_bytes(const std::filesystem::path& path, std::size_t count);

}  // namespace headrace::cli
