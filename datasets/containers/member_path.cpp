#include "datasets/containers/member_path.h"

#include <algorithm>
#include <vector>

#include "src/base/core/fail.h"
#include "src/base/text/encoding.h"
#include "src/base/text/unicode.h"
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

std::string convert_member_names(std::string_view archive, std::span<std::string* const> names,
                                 std::string encoding) {
  std::string lines;
  for (const std::string* name : names) {
    if (!is_ascii(*name)) lines.append(*name).push_back('\n');
  }
  if (lines.empty()) return {};
  if (encoding.empty()) encoding = name_encoding(lines);
  TextConverter converter(encoding, archive);
  for (std::string* name : names) {
    if (is_ascii(*name)) continue;
    // The line's end makes iconv give up a letter that it holds back for an accent.
    const std::string line = *name + '\n';
    std::string_view bytes = line;
    name->clear();
    if (!converter.convert(bytes, *name) || !name->ends_with('\n')) {
      refuse_encoding(archive, encoding, *name);
    }
    name->pop_back();
  }
  return encoding;
}

bool is_hidden_member(std::string_view path) {
  return std::ranges::any_of(parts_of(path), is_hidden);
}

}  // namespace headrace::detail
