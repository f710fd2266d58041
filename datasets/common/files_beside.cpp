#include "datasets/common/files_beside.h"

#include <algorithm>

#include "datasets/common/files.h"
#include "src/system/remote/location.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {

std::vector<std::string> files_beside(const std::filesystem::path& file,
                                      std::vector<std::string> likely_names,
                                      const OpenOptions& options) {
  try {
    return list_folder(file.parent_path(), options)->files;
  } catch (const IoError&) {
    if (!is_url(file)) throw;
  }
  likely_names.push_back(file.filename());
  std::ranges::sort(likely_names);
  likely_names.erase(std::unique(likely_names.begin(), likely_names.end()), likely_names.end());
  run_waiting_tasks(likely_names.size(), [&](std::size_t index) {
    if (!is_file(file.parent_path() / likely_names[index], options)) likely_names[index].clear();
  });
  std::erase(likely_names, "");
  return likely_names;
}

}  // namespace headrace::detail
