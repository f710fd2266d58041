#include "outputs.h"

#include <algorithm>
#include <fstream>
#include <set>

#include <fmt/format.h>

#include "headrace/error.h"

namespace headrace::cli {
namespace {

namespace fs = std::filesystem;

bool is_within(const fs::path& path, const fs::path& folder) {
  std::error_code absent;
  // A link in the folder counts, wherever it points.
  const fs::path parent = weakly_canonical(absolute(path).parent_path(), absent);
  for (fs::path above : {parent, weakly_canonical(path, absent).parent_path()}) {
    for (; above.has_relative_path(); above = above.parent_path()) {
      if (equivalent(above, folder, absent)) return true;
    }
  }
  return false;
}

void protect_input(const fs::path& input, const Output& output) {
  const auto& [path, signature] = output;
  std::error_code absent;
  if (equivalent(path, input, absent)) {
    throw UsageError(
        fmt::format("{} is what the command reads; write to another path", path.native()));
  }
  if (!is_within(path, input)) return;
  if (signature && first_bytes(path, signature->size()) == *signature) return;
  throw UsageError(fmt::format("{} is in {}, which the command reads; write to another path",
                               path.native(), input.native()));
}

}  // namespace

void protect_inputs(const std::vector<std::string>& inputs, const std::vector<Output>& outputs) {
  std::set<fs::path> taken;
  for (const Output& output : outputs) {
    std::error_code absent;
    if (is_other(output.path, absent)) continue;  // A device or a pipe keeps nothing.
    const fs::path file = weakly_canonical(absolute(output.path), absent);
    if (!file.empty() && !taken.insert(file).second) {
      throw UsageError(fmt::format("{} would be written twice; give each output its own path",
                                   output.path.native()));
    }
    if (!is_regular_file(output.path, absent)) continue;
    for (const std::string& input : inputs) protect_input(input, output);
  }
}

std::string first_bytes(const fs::path& path, std::size_t count) {
  std::string bytes(count, '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

}  // namespace headrace::cli
