#pragma once

#include <string>

#include <cublas_v2.h>
#include <cuda.h>

#include "src/system/files/shared_library.h"

namespace headrace::detail::gpu {

enum class NvidiaLibrary { driver, cublas };

inline std::string soname_of(NvidiaLibrary library) {
  if (library == NvidiaLibrary::driver) return "libcuda.so.1";
  return "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
}

/// Loads the library on first use. It or the function missing is an `IoError`.
void* find_nvidia_function(NvidiaLibrary library, const char* name);

/// Serves `HEADRACE_FIND_SYMBOL`.
struct NvidiaFunctions {
  NvidiaLibrary library;

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_nvidia_function(library, name));
  }
};

struct DriverFunctions {
  static const DriverFunctions& loaded() {
    static const DriverFunctions functions;
    return functions;
  }

  NvidiaFunctions from{NvidiaLibrary::driver};
  decltype(&cuGetErrorString) error_text = HEADRACE_FIND_SYMBOL(from, cuGetErrorString);
  decltype(&cuDeviceGet) get_device = HEADRACE_FIND_SYMBOL(from, cuDeviceGet);
  decltype(&cuDevicePrimaryCtxRetain) retain = HEADRACE_FIND_SYMBOL(from, cuDevicePrimaryCtxRetain);
  decltype(&cuCtxPushCurrent) push = HEADRACE_FIND_SYMBOL(from, cuCtxPushCurrent);
  decltype(&cuCtxPopCurrent) pop = HEADRACE_FIND_SYMBOL(from, cuCtxPopCurrent);
};

struct CublasFunctions {
  static const CublasFunctions& loaded() {
    static const CublasFunctions functions;
    return functions;
  }

  NvidiaFunctions from{NvidiaLibrary::cublas};
  decltype(&cublasGetStatusString) error_text = HEADRACE_FIND_SYMBOL(from, cublasGetStatusString);
  decltype(&cublasCreate) create = HEADRACE_FIND_SYMBOL(from, cublasCreate);
  decltype(&cublasDestroy) destroy = HEADRACE_FIND_SYMBOL(from, cublasDestroy);
  decltype(&cublasSetStream) set_stream = HEADRACE_FIND_SYMBOL(from, cublasSetStream);
  decltype(&cublasSetWorkspace) set_workspace = HEADRACE_FIND_SYMBOL(from, cublasSetWorkspace);
  decltype(&cublasSetMathMode) set_math_mode = HEADRACE_FIND_SYMBOL(from, cublasSetMathMode);
  decltype(&cublasSgemm) multiply = HEADRACE_FIND_SYMBOL(from, cublasSgemm);
  decltype(&cublasSgemmStridedBatched) multiply_each =
      HEADRACE_FIND_SYMBOL(from, cublasSgemmStridedBatched);
};

}  // namespace headrace::detail::gpu
