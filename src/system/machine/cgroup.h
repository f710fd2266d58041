#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// The folders whose files may limit this process for `controller`, such as "cpu": its own cgroup's
/// and every one above it, for versions 1 and 2. Some may not exist, as inside a container.
/// `root` is the file system's root.
std::vector<std::filesystem::path> cgroup_folders(const std::filesystem::path& root,
                                                  std::string_view controller);

}  // namespace headrace::detail
