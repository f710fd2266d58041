#include "training/backend/cuda/context.h"

#include <pthread.h>

#include "headrace/error.h"
#include "training/backend/cuda/libraries.h"

namespace headrace::detail::gpu {
namespace {

std::string mebibytes(std::size_t bytes) {
  return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB";
}

/// Only a child writes it, while it has one thread.
bool has_inherited_driver = false;

constexpr std::string_view advice_on_forks =
    "start child processes with 'spawn' or 'forkserver', or fork before a GPU is first used";

}  // namespace

cudaError_t start_driver(int& gpus) {
  if (has_inherited_driver) return cudaErrorInitializationError;
  const cudaError_t error = cudaGetDeviceCount(&gpus);
  if (error != cudaSuccess) {
    cudaGetLastError();
    return error;
  }
  static pthread_once_t registration = PTHREAD_ONCE_INIT;
  pthread_once(&registration,
               [] { pthread_atfork(nullptr, nullptr, [] { has_inherited_driver = true; }); });
  return cudaSuccess;
}

std::string error_text(cudaError_t error) {
  if (has_inherited_driver) {
    return "this process was forked after CUDA had started; " + std::string(advice_on_forks);
  }
  if (error == cudaErrorInitializationError) {
    // Another library, such as PyTorch, may have started CUDA in the parent.
    return "CUDA cannot start; if this process was forked after it had, " +
           std::string(advice_on_forks);
  }
  return cudaGetErrorString(error);
}

Context::Scope::Scope(const Context& context, std::nothrow_t) noexcept
    : status_(has_inherited_driver ? CUDA_ERROR_NOT_INITIALIZED
                                   : DriverFunctions::loaded().push(context.handle_)) {}

Context::Scope::Scope(const Context& context) : Scope(context, std::nothrow) {
  context.check_driver(status_, "enter the GPU's context");
}

Context::Scope::~Scope() {
  CUcontext left = nullptr;
  if (is_entered()) DriverFunctions::loaded().pop(&left);
}

Context::Context(int number) : number_(number) {
  int count = 0;
  check(start_driver(count), "start the driver");
  const DriverFunctions& driver = DriverFunctions::loaded();
  CUdevice device = 0;
  check_driver(driver.get_device(&device, number), "find the GPU");
  check_driver(driver.retain(&handle_, device), "start on the GPU");
}

std::string Context::name() const {
  return "cuda:" + std::to_string(number_);
}

int Context::attribute(cudaDeviceAttr which) const {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, number_), "query the GPU");
  return value;
}

Context::MemoryBytes Context::memory_bytes() const {
  MemoryBytes bytes;
  check(cudaMemGetInfo(&bytes.free, &bytes.total), "query the GPU");
  return bytes;
}

void Context::fail(std::string_view problem) const {
  // CUB would take an error that is left standing for its own.
  if (!has_inherited_driver) cudaGetLastError();
  throw Error("trainer: " + name() + ": " + std::string(problem));
}

void Context::check(cudaError_t error, std::string_view action) const {
  if (error != cudaSuccess) fail("cannot " + std::string(action) + ": " + error_text(error));
}

void Context::check_driver(CUresult status, std::string_view action) const {
  if (status == CUDA_SUCCESS) return;
  if (has_inherited_driver) check(cudaErrorInitializationError, action);
  if (status == CUDA_ERROR_DEVICE_UNAVAILABLE)
    fail("it is busy: its compute mode keeps this process off it");
  const char* text = nullptr;
  DriverFunctions::loaded().error_text(status, &text);
  fail("cannot " + std::string(action) + ": " + (text != nullptr ? text : "unknown error"));
}

std::shared_ptr<void> Context::allocate_bytes(std::size_t bytes) const {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  const cudaError_t error = cudaMalloc(&memory, bytes);
  if (error == cudaErrorMemoryAllocation) {
    const auto [free, total] = memory_bytes();
    fail("out of GPU memory: " + mebibytes(bytes) + " more are needed, and " + mebibytes(free) +
         " of " + mebibytes(total) + " are free; use a smaller model or batch");
  }
  check(error, "allocate memory");
  return own(memory, [](void* owned) {
    // Queued work may still use it, and `cudaFree` does not promise to wait.
    cudaDeviceSynchronize();
    cudaFree(owned);
  });
}

std::shared_ptr<void> Context::pin_bytes(std::size_t bytes) const {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault),
        "pin " + mebibytes(bytes) + " of the host's memory");
  return own(memory, [](void* owned) {
    cudaDeviceSynchronize();
    cudaFreeHost(owned);
  });
}

Stream Context::make_stream() const {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  return own(stream, cudaStreamDestroy);
}

Event Context::make_event(unsigned flags) const {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "make an event");
  return own(event, cudaEventDestroy);
}

bool Context::has_happened(const Event& event) const {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status == cudaErrorNotReady) {
    cudaGetLastError();
    return false;
  }
  check(status, "finish its work");
  return true;
}

}  // namespace headrace::detail::gpu
