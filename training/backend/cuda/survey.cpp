#include <algorithm>
#include <array>
#include <string>

#include <cuda_runtime_api.h>

#include "headrace/error.h"
#include "training/backend/cuda/context.h"
#include "training/backend/cuda/cuda_backend.h"
#include "training/backend/cuda/libraries.h"

namespace headrace::detail {
namespace {

std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string survey_problem(cudaError_t error) {
  if (error == cudaErrorInitializationError) return gpu::error_text(error);
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
    return "no NVIDIA driver is installed";
  }
  if (error == cudaErrorNoDevice) return "the NVIDIA driver shows no GPU";
  if (error != cudaErrorInsufficientDriver) return gpu::error_text(error);
  return "the NVIDIA driver is for CUDA " + cuda_version_text(driver) + ", but this build needs " +
         cuda_version_text(CUDART_VERSION / 1000 * 1000) + " or later";
}

std::string capability_text(int capability) {
  return std::to_string(capability / 10) + "." + std::to_string(capability % 10);
}

constexpr std::array compiled_capabilities = {HEADRACE_GPU_CAPABILITIES};

bool has_code_for(int capability) {
  const auto runs = [&](int compiled) {
    return compiled / 10 == capability / 10 && compiled <= capability;
  };
  if (std::ranges::any_of(compiled_capabilities, runs)) return true;
  // The driver can compile the newest one's PTX. But from 9.0 on, some versions of CUB let kernels
  // overlap, and count on a wait that older PTX lacks.
  const int newest = std::ranges::max(compiled_capabilities);
  return capability > newest && (newest >= 90 || capability < 90);
}

std::string problem_with_gpu(int capability) {
  if (const int oldest = std::ranges::min(compiled_capabilities); capability < oldest) {
    return "this build needs compute capability " + capability_text(oldest) + " or later, not " +
           capability_text(capability);
  }
  if (!has_code_for(capability)) {
    return "this build has no code for compute capability " + capability_text(capability) +
           "; add " + std::to_string(capability) + " to HEADRACE_CUDA_ARCHITECTURES";
  }
  try {
    gpu::DriverFunctions::loaded();
    gpu::CublasFunctions::loaded();
  } catch (const IoError& error) {
    return error.what();
  }
  return {};
}

GpuDescription describe_gpu(int number) {
  GpuDescription gpu{.device = "cuda:" + std::to_string(number)};
  cudaDeviceProp properties{};
  const cudaError_t error = cudaGetDeviceProperties(&properties, number);
  if (error != cudaSuccess) {
    cudaGetLastError();
    gpu.problem = survey_problem(error);
    return gpu;
  }
  const int capability = properties.major * 10 + properties.minor;
  gpu.name = properties.name;
  gpu.memory_bytes = properties.totalGlobalMem;
  gpu.compute_capability = capability_text(capability);
  gpu.problem = problem_with_gpu(capability);
  return gpu;
}

}  // namespace

GpuSurvey survey_gpus() {
  int count = 0;
  const cudaError_t error = gpu::start_driver(count);
  if (error != cudaSuccess) return {.problem = survey_problem(error)};
  if (count == 0) return {.problem = survey_problem(cudaErrorNoDevice)};
  GpuSurvey survey;
  for (int number = 0; number < count; ++number) survey.gpus.push_back(describe_gpu(number));
  return survey;
}

std::size_t free_gpu_memory(int number) {
  const gpu::Context context(number);
  const gpu::Context::Scope scope(context);
  return context.memory_bytes().free;
}

}  // namespace headrace::detail
