#include "headrace/error.h"
#include "training/backend/cuda/cuda_backend.h"

namespace headrace::detail {

GpuSurvey survey_gpus() {
  return {.problem = "this build of Headrace has no CUDA back end; build it with nvcc on the path"};
}

std::size_t free_gpu_memory(int /*number*/) {
  throw Error(survey_gpus().problem);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps the listener.
std::unique_ptr<Backend> make_cuda_backend(int /*number*/, PhaseListener /*listener*/,
                                           bool /*tf32*/) {
  throw Error(survey_gpus().problem);
}

}  // namespace headrace::detail
