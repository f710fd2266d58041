#pragma once

// All that needs nvcc. The folder nvidia/ defines these functions, and so does the tests' double.

#include <cstddef>
#include <cstdint>
#include <variant>

#include <cuda_runtime_api.h>

#include "training/backend/cuda/kernels/embeddings.h"
#include "training/backend/cuda/kernels/grids.h"
#include "training/backend/cuda/kernels/layers.h"
#include "training/backend/cuda/kernels/losses.h"
#include "training/backend/cuda/kernels/merging.h"
#include "training/backend/cuda/kernels/norms.h"
#include "training/backend/cuda/kernels/updates.h"

namespace headrace::detail::gpu {

template <typename Rules>
struct KernelList;

template <typename... Rules>
struct KernelList<std::variant<Rules...>> {
  using Any = std::variant<
      FillKernel, ExpandBytesKernel, FinishKernel, SlopeKernel, CopyKernel, TransposeKernel,
      DropoutKernel, BiasGradientKernel, LossKernel, ManyClassesKernel, TallyKernel, GatherKernel,
      PoolKernel, GatherGradientKernel, PoolGradientKernel, ScatterRowsKernel, CountUpKernel,
      StartMergeKernel, ContinueMergeKernel, EndMergeKernel, SquaresKernel, NormKernel, ScaleKernel,
      CutPatchesKernel, FinishLinesKernel, LineBiasGradientKernel, SumColumnsKernel, SpreadKernel,
      LayerNormKernel, LayerNormInputKernel, LayerNormParametersKernel, BatchNormKernel,
      BatchNormGradientsKernel, UpdateKernel<Rules>..., UpdateRowsKernel<Rules>...>;
};

using AnyKernel = KernelList<UpdateRule>::Any;

/// Each block has `block_size` threads.
cudaError_t launch_kernel(const AnyKernel& kernel, unsigned blocks, cudaStream_t stream);

/// As in CUB: a call without `memory` does nothing but set `bytes`.
struct CubScratch {
  void* memory = nullptr;
  std::size_t bytes = 0;
};

struct SortedPairs {
  const std::uint64_t* keys;
  std::uint64_t* sorted_keys;
  const std::uint32_t* values;
  std::uint32_t* sorted_values;
  int count;
  /// Only this many of the keys' lowest bits are compared.
  int bits;
};

/// `cub::DeviceRadixSort::SortPairs`, which is stable.
cudaError_t sort_pairs(CubScratch& scratch, const SortedPairs& pairs, cudaStream_t stream);

/// `cub::DeviceScan::InclusiveSum`, in place.
cudaError_t inclusive_sum(CubScratch& scratch, std::uint32_t* values, int count,
                          cudaStream_t stream);

}  // namespace headrace::detail::gpu
