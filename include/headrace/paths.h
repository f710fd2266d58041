#pragma once

#include <filesystem>
#include <string>

namespace headrace {

/// Whether a path is a URL, such as "s3://bucket/key". Data can be read from one, but nothing is
/// written there.
bool is_remote(const std::filesystem::path& path);

/// A path as errors and saved states give it: a URL loses its password and its query.
std::string shown_path(const std::filesystem::path& path);

}  // namespace headrace
