// The CUDA runtime's functions.

#include <cstring>
#include <utility>

#include "tests/cuda/machine/machine.h"

using headrace::testing::Machine;
using headrace::testing::require;
using headrace::testing::StreamMark;
using Needs = Machine::Needs;

struct CUevent_st {
  int gpu;
  unsigned flags;
  /// An event that has never been recorded has happened.
  StreamMark mark{};
};

namespace {

cudaError_t driver_problem(const Machine& machine) {
  // A later minor version of the runtime works on the same driver.
  if (machine.options.driver_version / 1000 < CUDART_VERSION / 1000) {
    return cudaErrorInsufficientDriver;
  }
  return machine.options.gpus.empty() ? cudaErrorNoDevice : cudaSuccess;
}

int capability_of(const Machine& machine, int device) {
  require(device >= 0 && device < std::ssize(machine.options.gpus), "needs a GPU's number");
  return machine.options.gpus[device];
}

/// It is later that a copy reads its source, as it may be on a GPU.
void queue_copy(Machine& machine, void* to, const void* from, std::size_t count,
                cudaStream_t stream) {
  machine.enqueue(stream, {.run = [=] { std::memcpy(to, from, count); }});
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetLastError() {
  return std::exchange(Machine::caller().last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorIllegalAddress ? "an illegal memory access" : "an emulated error";
}

cudaError_t cudaDriverGetVersion(int* version) {
  return Machine::call(__func__, Needs::nothing, [&](Machine& machine) {
    *version = machine.options.driver_version;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return Machine::call(__func__, Needs::nothing, [&](Machine& machine) {
    if (driver_problem(machine) == cudaSuccess) *count = machine.options.gpus.size();
    return driver_problem(machine);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return Machine::call(__func__, Needs::nothing, [&](Machine& machine) {
    std::strcpy(properties->name, "Emulated GPU");
    properties->totalGlobalMem = machine.options.memory_bytes;
    properties->major = capability_of(machine, device) / 10;
    properties->minor = capability_of(machine, device) % 10;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return Machine::call(__func__, Needs::nothing, [&](Machine& machine) {
    const std::map<cudaDeviceAttr, int> known = {
        {cudaDevAttrComputeCapabilityMajor, capability_of(machine, device) / 10},
        {cudaDevAttrMultiProcessorCount, 2},
        {cudaDevAttrMaxThreadsPerMultiProcessor, 512}};
    require(known.contains(attribute), "is not emulated for that attribute");
    *value = known.at(attribute);
    return cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    *free = machine.free_bytes();
    *total = machine.options.memory_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    *memory = machine.allocate(bytes, Machine::gpu());
    return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned flags) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    require(flags == cudaHostAllocDefault, "is not emulated with flags");
    *memory = machine.allocate(bytes, Machine::host);
    return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaFree(void* memory) {
  return Machine::call(__func__, Needs::context, [&](Machine& machine) {
    machine.free(memory, Machine::gpu());
    return cudaSuccess;
  });
}

cudaError_t cudaFreeHost(void* memory) {
  return Machine::call(__func__, Needs::context, [&](Machine& machine) {
    machine.free(memory, Machine::host);
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    const auto is_on_gpu = [&](const void* at) { return machine.holds(at, count, Machine::gpu()); };
    if (kind == cudaMemcpyDeviceToHost) {
      require(is_on_gpu(from) && !is_on_gpu(to), "needs the memory that its direction names");
      require(machine.holds(to, count, Machine::host),
              "spins for a destination that is not pinned");
      machine.counts.bytes_to_host += count;
      queue_copy(machine, to, from, count, stream);
      return cudaSuccess;
    }
    if (kind == cudaMemcpyHostToDevice) {
      require(machine.holds(from, count, Machine::host),
              "may wait for a source that is not pinned");
      machine.counts.bytes_to_gpu += count;
      machine.upload_sources.insert(from);
    } else {
      require(kind == cudaMemcpyDeviceToDevice && is_on_gpu(from), "needs a source on the GPU");
    }
    require(is_on_gpu(to), "needs a destination on the GPU");
    queue_copy(machine, to, from, count, stream);
    return cudaSuccess;
  });
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t count, cudaStream_t stream) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    require(machine.holds(memory, count, Machine::gpu()), "needs memory on the GPU");
    machine.enqueue(stream, {.run = [=] { std::memset(memory, value, count); }});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    require(flags == cudaStreamNonBlocking, "must keep apart from the default stream");
    *stream = machine.make_stream();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return Machine::call(__func__, Needs::context, [&](Machine& machine) {
    Machine::check_stream(stream);
    stream->is_destroyed = true;
    machine.note_handle(-1);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& /*machine*/) {
    require(false, "spins, and takes a core from the loader");
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    ++machine.counts.synchronisations;
    if (machine.makes_wait("cudaDeviceSynchronize", nullptr)) machine.finish_gpu();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    require(flags == cudaEventWaitDefault, "is not emulated with flags");
    if (machine.makes_wait("cudaStreamWaitEvent", stream)) machine.enqueue(stream, {event->mark});
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    machine.note_handle(+1);
    *event = new CUevent_st{Machine::gpu(), flags};
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return Machine::call(__func__, Needs::context, [&](Machine& machine) {
    machine.note_handle(-1);
    delete event;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& /*machine*/) {
    Machine::check_stream(stream);
    require(event->gpu == stream->gpu, "needs an event of its stream's context");
    event->mark = stream->end();
    return cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& /*machine*/) {
    return event->mark.is_reached() ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& machine) {
    require((event->flags & cudaEventBlockingSync) != 0, "spins for an event of that kind");
    const StreamMark mark = event->mark;
    const bool is_last = mark.stream != nullptr && mark.length == mark.stream->end().length;
    if (is_last) ++machine.counts.synchronisations;
    if (mark.is_reached()) return cudaSuccess;
    ++machine.counts.stalls;
    const char* name = is_last ? "cudaEventSynchronize for all" : "cudaEventSynchronize";
    if (machine.makes_wait(name, mark.stream)) machine.reach(mark);
    return cudaSuccess;
  });
}

/// Each operation takes a millisecond.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return Machine::call(__func__, Needs::working_gpu, [&](Machine& /*machine*/) {
    require(((start->flags | end->flags) & cudaEventDisableTiming) == 0, "needs timed events");
    require(start->mark.stream != nullptr && start->mark.stream == end->mark.stream,
            "needs events that were recorded on one stream");
    if (!start->mark.is_reached() || !end->mark.is_reached()) return cudaErrorNotReady;
    *milliseconds = static_cast<float>(end->mark.length) - static_cast<float>(start->mark.length);
    return cudaSuccess;
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
