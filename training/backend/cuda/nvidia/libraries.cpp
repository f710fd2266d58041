#include "training/backend/cuda/libraries.h"

#include <dlfcn.h>

#include "training/backend/cuda/library_search.h"

namespace headrace::detail::gpu {
namespace {

SharedLibrary load_cublas() {
  const auto loads = [](const std::string& file) {
    return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
  };
  // Once it has been loaded by its path, the dynamic linker knows it by its name too.
  const std::string soname = soname_of(NvidiaLibrary::cublas);
  if (!loads(soname)) {
    for (const std::string& file : find_cublas_files(installation_prefixes())) {
      if (loads(file)) break;
    }
  }
  return SharedLibrary({soname, "training on a GPU",
                        "libcublas-" + std::to_string(CUDA_VERSION / 1000) + "-" +
                            std::to_string(CUDA_VERSION % 1000 / 10)});
}

}  // namespace

void* find_nvidia_function(NvidiaLibrary library, const char* name) {
  if (library == NvidiaLibrary::driver) {
    static const SharedLibrary driver({soname_of(library), "training on a GPU", "libcuda1"});
    return driver.find<void>(name);
  }
  static const SharedLibrary cublas = load_cublas();
  return cublas.find<void>(name);
}

}  // namespace headrace::detail::gpu
