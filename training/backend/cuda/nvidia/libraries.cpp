#include "training/backend/cuda/libraries.h"

namespace headrace::detail::gpu {

void* find_nvidia_function(NvidiaLibrary library, const char* name) {
  if (library == NvidiaLibrary::driver) {
    static const SharedLibrary driver({soname_of(library), "training on a GPU", "libcuda1"});
    return driver.find<void>(name);
  }
  static const SharedLibrary cublas({soname_of(library), "training on a GPU",
                                     "libcublas-" + std::to_string(CUDA_VERSION / 1000) + "-" +
                                         std::to_string(CUDA_VERSION % 1000 / 10)});
  return cublas.find<void>(name);
}

}  // namespace headrace::detail::gpu
