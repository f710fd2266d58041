#include "headrace/error.h"
#include "training/backend/cuda/cuda_backend.h"

namespace headrace::detail {

GpuSurvey survey_gpus() {
  return {.problem = "this build of Headrace has no CUDA back end; build it with nvcc on the path"};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps the listener.
std::unique_ptr<Backend> make_cuda_backend(int /*number*/, PhaseListener /*listener*/) {
  throw Error(survey_gpus().problem);
}

}  // namespace headrace::detail
