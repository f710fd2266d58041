#include "training/backend/cuda/library_search.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include <dlfcn.h>

#include "training/backend/cuda/libraries.h"

namespace headrace::detail::gpu {
namespace {

using std::filesystem::path;

/// Empty in a program that runs with more rights than its user.
std::string variable_text(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

/// The program, or the Python package's module.
path file_of_this_code() {
  Dl_info found{};
  const bool is_known = dladdr(reinterpret_cast<void*>(&installation_prefixes), &found) != 0;
  return is_known && found.dli_fname != nullptr ? found.dli_fname : "";
}

/// Where pip may install under a prefix. The prefix may be such a folder itself.
std::vector<path> package_folders(const path& prefix) {
  std::vector<path> folders = {prefix};
  std::error_code error;
  std::filesystem::directory_iterator entry(prefix / "lib", error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    if (!entry->path().filename().string().starts_with("python3")) continue;
    folders.push_back(entry->path() / "site-packages");
    folders.push_back(entry->path() / "dist-packages");
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace

std::vector<path> installation_prefixes() {
  std::error_code ignored;
  const path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  std::vector<path> prefixes = {file_of_this_code().parent_path().parent_path(),
                                program.parent_path().parent_path(), variable_text("VIRTUAL_ENV"),
                                variable_text("CONDA_PREFIX")};
  std::istringstream folders(variable_text("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    prefixes.push_back((path(folder) / "..").lexically_normal());
  }
  if (const path home = variable_text("HOME"); !home.empty()) prefixes.push_back(home / ".local");
  prefixes.insert(prefixes.end(),
                  {variable_text("CUDA_HOME"), variable_text("CUDA_PATH"), "/usr/local/cuda"});
  // No code is loaded from wherever the process happens to run.
  std::erase_if(prefixes, [](const path& prefix) { return !prefix.is_absolute(); });
  return prefixes;
}

std::vector<std::string> find_cublas_files(const std::vector<path>& prefixes) {
  std::vector<std::string> files;
  const auto look_in = [&](const path& folder) {
    const path file = folder / soname_of(NvidiaLibrary::cublas);
    std::error_code ignored;
    if (std::filesystem::exists(file, ignored)) files.push_back(file);
  };
  for (const path& prefix : prefixes) {
    for (const path& packages : package_folders(prefix)) {
      // From CUDA 13 on, NVIDIA's wheels share one folder.
      look_in(packages / "nvidia" / ("cu" + std::to_string(CUBLAS_VER_MAJOR)) / "lib");
      look_in(packages / "nvidia/cublas/lib");
    }
    look_in(prefix / "lib");
    look_in(prefix / "lib64");
  }
  return files;
}

}  // namespace headrace::detail::gpu
