#include <type_traits>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "training/backend/cuda/device_code.h"

namespace headrace::detail::gpu {
namespace {

struct GpuThread {
  __device__ unsigned index() const { return threadIdx.x; }
  __device__ std::size_t block() const { return blockIdx.x; }
  __device__ std::size_t blocks() const { return gridDim.x; }
  __device__ void sync() const { __syncthreads(); }

  template <typename Number>
  __device__ Number shuffle_xor(Number value, unsigned lanes) const {
    return __shfl_xor_sync(0xFFFFFFFF, value, lanes);
  }
};

// As a grid constant the argument is read where it is, and not copied for each thread.
template <typename Kernel>
__global__ void __launch_bounds__(block_size) run(const __grid_constant__ Kernel kernel) {
  if constexpr (CooperativeKernel<Kernel>) {
    __shared__ typename Kernel::Shared shared;
    kernel(GpuThread(), shared);
  } else {
    kernel(GpuThread());
  }
}

template <typename Kernel>
cudaError_t launch(Kernel kernel, unsigned blocks, cudaStream_t stream) {
  static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4096);
  void* arguments[] = {&kernel};
  return cudaLaunchKernel(run<Kernel>, dim3(blocks), dim3(block_size), arguments, 0, stream);
}

}  // namespace

cudaError_t launch_kernel(const AnyKernel& kernel, unsigned blocks, cudaStream_t stream) {
  return std::visit([&](const auto& chosen) { return launch(chosen, blocks, stream); }, kernel);
}

cudaError_t sort_pairs(CubScratch& scratch, const SortedPairs& pairs, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortPairs(scratch.memory, scratch.bytes, pairs.keys,
                                         pairs.sorted_keys, pairs.values, pairs.sorted_values,
                                         pairs.count, 0, pairs.bits, stream);
}

cudaError_t inclusive_sum(CubScratch& scratch, std::uint32_t* values, int count,
                          cudaStream_t stream) {
  return cub::DeviceScan::InclusiveSum(scratch.memory, scratch.bytes, values, count, stream);
}

}  // namespace headrace::detail::gpu
