#pragma once

// What the rest of the trainer sees of CUDA. In a build without it, absent/ defines these.
//
// This folder uses no library but NVIDIA's, so that scripts/check-gpu needs only nvcc.

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "headrace/devices.h"
#include "src/system/machine/stopwatch.h"
#include "training/backend/backend.h"

namespace headrace::detail {

struct GpuSurvey {
  /// By their numbers.
  std::vector<GpuDescription> gpus{};
  /// Why there are none, if so.
  std::string problem{};
};

/// Loads the driver, if there is one, and then cuBLAS, if there is a GPU. It makes no context.
GpuSurvey survey_gpus();

/// In bytes, for a GPU in which the survey found no problem. It makes the GPU's context.
std::size_t free_gpu_memory(int number);

/// Is told, some time later, of each stretch that the GPU gave to one phase.
using PhaseListener = std::function<void(Phase, Interval)>;

/// For a GPU in which the survey found no problem. Its operations are queued on a stream of its
/// own, and leave the calling thread's current device as it was.
///
/// Once a loss is not finite, it skips every update until `take_tally` has returned that loss, and
/// leaves the losses queued by then out of later tallies.
///
/// With `tf32`, matrix products may round their factors to 10 bits after the point.
std::unique_ptr<Backend> make_cuda_backend(int number, PhaseListener listener = {},
                                           bool tf32 = false);

}  // namespace headrace::detail
