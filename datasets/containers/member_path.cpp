#include "datasets/containers/member_path.h"

#include <algorithm>
#include <vector>

#include "src/base/core/fail.h"
#include "src/system/files/folder.h"

namespace headrace::detail {
namespace {

constexpr std::size_t deepest_member = 100;

std::vector<std::string_view> parts_of(std::string_view path) {
  std::vector<std::string_view> parts;
  while (!path.empty()) {
    parts.push_back(path.substr(0, path.find('/')));
    path.remove_prefix(std::min(parts.back().size() + 1, path.size()));
  }
  return parts;
}

}  // namespace

std::string member_path(std::string_view archive, std::string_view stored) {
  std::vector<std::string_view> parts = parts_of(stored);
  std::erase_if(parts,
                [](std::string_view part) { return part.empty() || part == "." || part == ".."; });
  if (stored.size() > longest_member_path || parts.size() > deepest_member) {
    fail<DataError>("{}: a path in it may have up to {} bytes and {} parts, and '{}...' has more",
                    archive, longest_member_path, deepest_member, stored.substr(0, 60));
  }
  if (stored.find('\0') != std::string_view::npos) {
    fail<DataError>("{}: it is damaged: a path in it has a NUL byte", archive);
  }
  std::string path;
  for (const std::string_view part : parts) path.append(path.empty() ? "" : "/").append(part);
  return path;
}

bool is_hidden_member(std::string_view path) {
  return std::ranges::any_of(parts_of(path), is_hidden);
}

}  // namespace headrace::detail
