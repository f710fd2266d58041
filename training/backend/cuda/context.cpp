#include "training/backend/cuda/context.h"

#include "headrace/error.h"
#include "training/backend/cuda/libraries.h"

namespace headrace::detail::gpu {
namespace {

std::string mebibytes(std::size_t bytes) {
  return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB";
}

}  // namespace

Context::Scope::Scope(const Context& context, std::nothrow_t) noexcept
    : status_(DriverFunctions::loaded().push(context.handle_)) {}

Context::Scope::Scope(const Context& context) : Scope(context, std::nothrow) {
  context.check_driver(status_, "enter the GPU's context");
}

Context::Scope::~Scope() {
  CUcontext left = nullptr;
  if (is_entered()) DriverFunctions::loaded().pop(&left);
}

Context::Context(int number) : number_(number) {
  // This initialises the driver, and makes no context.
  int count = 0;
  check(cudaGetDeviceCount(&count), "start the driver");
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

void Context::fail(std::string_view problem) const {
  // CUB would take an error that is left standing for its own.
  cudaGetLastError();
  throw Error("trainer: " + name() + ": " + std::string(problem));
}

void Context::check(cudaError_t error, std::string_view action) const {
  if (error != cudaSuccess)
    fail("cannot " + std::string(action) + ": " + cudaGetErrorString(error));
}

void Context::check_driver(CUresult status, std::string_view action) const {
  if (status == CUDA_SUCCESS) return;
  const char* text = nullptr;
  DriverFunctions::loaded().error_text(status, &text);
  fail("cannot " + std::string(action) + ": " + (text != nullptr ? text : "unknown error"));
}

std::shared_ptr<void> Context::allocate_bytes(std::size_t bytes) const {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  const cudaError_t error = cudaMalloc(&memory, bytes);
  if (error == cudaErrorMemoryAllocation) {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "allocate memory");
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
