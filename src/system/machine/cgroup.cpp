#include "src/system/machine/cgroup.h"

#include <fstream>
#include <string>

#include <fmt/format.h>

namespace headrace::detail {

std::vector<std::filesystem::path> cgroup_folders(const std::filesystem::path& root,
                                                  std::string_view controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream lines(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  // Each line is "id:controllers:group"; version 2 names no controllers.
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    std::filesystem::path folder = root / "sys/fs/cgroup";
    if (!controllers.empty()) {
      const std::string padded = fmt::format(",{},", controllers);
      if (padded.find(fmt::format(",{},", controller)) == std::string::npos) continue;
      folder /= controller;
    }
    folders.push_back(folder);
    for (const std::filesystem::path& part : std::filesystem::path(group).relative_path()) {
      folders.push_back(folder /= part);
    }
  }
  return folders;
}

}  // namespace headrace::detail
