// What nvidia/device_code.cu does, without nvcc: it launches the same kernels, and calls CUB.

#include "training/backend/cuda/device_code.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tests/cuda/machine/machine.h"

namespace headrace::detail::gpu {
namespace {

using testing::Machine;
using testing::require;

template <typename Element>
void require_on_gpu(const Machine& machine, const Element* elements, int count) {
  require(count > 0 && machine.holds(elements, count * sizeof(Element), Machine::gpu()),
          "needs whole arrays on the GPU");
}

/// CUB's scratch grows with the count, and its calls end by looking at the thread's last error.
cudaError_t in_cub(std::string_view function, CubScratch& scratch, std::size_t bytes,
                   cudaStream_t stream, FunctionRef<std::function<void()>(Machine&)> prepare) {
  return Machine::call(function, Machine::Needs::working_gpu, [&](Machine& machine) {
    if (scratch.memory == nullptr) {
      scratch.bytes = bytes;
      return cudaSuccess;
    }
    require(scratch.bytes >= bytes && machine.holds(scratch.memory, bytes, Machine::gpu()),
            "needs the scratch that it asked for");
    machine.enqueue(stream, {.run = [memory = scratch.memory, bytes, work = prepare(machine)] {
                      std::memset(memory, 0xFF, bytes);
                      work();
                    }});
    return Machine::caller().last_error;
  });
}

void sort_plainly(const SortedPairs& pairs) {
  std::vector<std::pair<std::uint64_t, int>> order;
  order.reserve(pairs.count);
  for (int place = 0; place < pairs.count; ++place) {
    order.emplace_back(pairs.keys[place] << (64 - pairs.bits), place);
  }
  std::sort(order.begin(), order.end());
  for (int place = 0; place < pairs.count; ++place) {
    pairs.sorted_keys[place] = pairs.keys[order[place].second];
    pairs.sorted_values[place] = pairs.values[order[place].second];
  }
}

}  // namespace

cudaError_t launch_kernel(const AnyKernel& kernel, unsigned blocks, cudaStream_t stream) {
  return Machine::call("cudaLaunchKernel", Machine::Needs::working_gpu, [&](Machine& machine) {
    require(blocks > 0, "needs a block");
    require(Machine::caller().open_ranges > 0, "must be within an NVTX range");
    machine.enqueue(stream, {.run = [&machine, kernel, blocks] {
                      std::visit([&](const auto& chosen) { machine.emulator.run(chosen, blocks); },
                                 kernel);
                    }});
    return cudaSuccess;
  });
}

cudaError_t sort_pairs(CubScratch& scratch, const SortedPairs& pairs, cudaStream_t stream) {
  return in_cub("SortPairs", scratch, 300 + 12 * pairs.count, stream, [&](Machine& machine) {
    require(pairs.bits > 0 && pairs.bits <= 64, "needs some of its keys' bits");
    require(pairs.keys != pairs.sorted_keys && pairs.values != pairs.sorted_values,
            "cannot work in place");
    require_on_gpu(machine, pairs.keys, pairs.count);
    require_on_gpu(machine, pairs.sorted_keys, pairs.count);
    require_on_gpu(machine, pairs.values, pairs.count);
    require_on_gpu(machine, pairs.sorted_values, pairs.count);
    return [pairs] { sort_plainly(pairs); };
  });
}

cudaError_t inclusive_sum(CubScratch& scratch, std::uint32_t* values, int count,
                          cudaStream_t stream) {
  return in_cub("InclusiveSum", scratch, 1000 + count / 8, stream, [&](Machine& machine) {
    require_on_gpu(machine, values, count);
    return [values, count] { std::partial_sum(values, values + count, values); };
  });
}

}  // namespace headrace::detail::gpu
