// The functions of the driver and of cuBLAS, which the back end looks up by name.

#include "training/backend/cuda/libraries.h"

#include <array>
#include <bit>
#include <cstdint>

#include "headrace/error.h"
#include "tests/cuda/machine/machine.h"
#include "training/math/matrix.h"

struct CUctx_st {
  int gpu;
};

struct cublasContext {
  int gpu;
  cudaStream_t stream = nullptr;
  const void* workspace = nullptr;
  bool has_tf32 = false;
};

namespace headrace::testing {
namespace {

using Rules = detail::FunctionRef<void(Machine&)>;

bool succeeds(std::string_view function, Machine::Needs needs, Rules body) {
  return cudaSuccess == Machine::call(function, needs, [&](Machine& machine) {
           body(machine);
           return cudaSuccess;
         });
}

CUresult in_driver(std::string_view function, Machine::Needs needs, Rules body) {
  return succeeds(function, needs, body) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_error_text(CUresult /*error*/, const char** text) {
  *text = "an emulated error";
  return CUDA_SUCCESS;
}

CUresult get_device(CUdevice* device, int number) {
  return in_driver("cuDeviceGet", Machine::Needs::nothing, [&](Machine& machine) {
    require(number >= 0 && number < std::ssize(machine.options.gpus), "needs a GPU's number");
    *device = number;
  });
}

CUcontext primary_context(CUdevice device) {
  static std::array<CUctx_st, 4> primary = {{{0}, {1}, {2}, {3}}};
  return &primary.at(device);
}

CUresult retain_context(CUcontext* context, CUdevice device) {
  bool is_busy = false;
  succeeds("cuDevicePrimaryCtxRetain", Machine::Needs::nothing,
           [&](Machine& machine) { is_busy = device == machine.options.busy_gpu; });
  if (is_busy) return CUDA_ERROR_DEVICE_UNAVAILABLE;
  *context = primary_context(device);
  return CUDA_SUCCESS;
}

CUresult push_context(CUcontext context) {
  return in_driver("cuCtxPushCurrent", Machine::Needs::nothing,
                   [&](Machine&) { Machine::caller().contexts.push_back(context->gpu); });
}

CUresult pop_context(CUcontext* context) {
  return in_driver("cuCtxPopCurrent", Machine::Needs::context, [&](Machine&) {
    *context = primary_context(Machine::gpu());
    Machine::caller().contexts.pop_back();
  });
}

cublasStatus_t in_cublas(std::string_view function, cublasHandle_t handle, Rules body,
                         Machine::Needs needs = Machine::Needs::working_gpu) {
  const auto checked = [&](Machine& machine) {
    require(handle == nullptr || handle->gpu == Machine::gpu(), "needs its handle's context");
    body(machine);
  };
  return succeeds(function, needs, checked) ? CUBLAS_STATUS_SUCCESS
                                            : CUBLAS_STATUS_EXECUTION_FAILED;
}

const char* cublas_error_text(cublasStatus_t /*status*/) {
  return "an emulated error";
}

cublasStatus_t create_handle(cublasHandle_t* handle) {
  return in_cublas("cublasCreate", nullptr, [&](Machine& machine) {
    machine.note_handle(+1);
    *handle = new cublasContext{Machine::gpu()};
  });
}

cublasStatus_t destroy_handle(cublasHandle_t handle) {
  const auto destroy = [&](Machine& machine) {
    require(handle->workspace == nullptr || machine.holds(handle->workspace, 1, handle->gpu),
            "must come before its workspace is freed");
    machine.note_handle(-1);
    delete handle;
  };
  return in_cublas("cublasDestroy", handle, destroy, Machine::Needs::context);
}

cublasStatus_t set_stream(cublasHandle_t handle, cudaStream_t stream) {
  return in_cublas("cublasSetStream", handle, [&](Machine&) {
    handle->stream = stream;
    handle->workspace = nullptr;
  });
}

cublasStatus_t set_workspace(cublasHandle_t handle, void* memory, std::size_t bytes) {
  return in_cublas("cublasSetWorkspace", handle, [&](Machine& machine) {
    require(reinterpret_cast<std::uintptr_t>(memory) % 256 == 0 && bytes >= 16 << 10 &&
                machine.holds(memory, bytes, handle->gpu),
            "needs 16 KiB on the GPU, aligned to 256 bytes");
    machine.reserve(memory);
    handle->workspace = memory;
  });
}

cublasStatus_t set_math_mode(cublasHandle_t handle, cublasMath_t mode) {
  return in_cublas("cublasSetMathMode", handle, [&](Machine&) {
    handle->has_tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
    require(handle->has_tf32 || mode == CUBLAS_DEFAULT_MATH, "is not emulated in that mode");
  });
}

/// A column-major matrix, after its operation.
template <typename Float>
detail::MatrixView<Float> blas_matrix(const Machine& machine, Float* data,
                                      cublasOperation_t operation, int rows, int columns,
                                      int stride) {
  if (operation != CUBLAS_OP_N) {
    return blas_matrix(machine, data, CUBLAS_OP_N, columns, rows, stride).transposed();
  }
  require(rows > 0 && columns > 0 && stride >= rows, "needs a leading dimension of all its rows");
  const auto size = [](int count) { return static_cast<std::size_t>(count); };
  require(machine.holds(data, (size(columns - 1) * stride + rows) * sizeof(float), Machine::gpu()),
          "needs whole matrices on the GPU");
  return {data, size(rows), size(columns), 1, size(stride)};
}

void multiply_plainly(float alpha, detail::ConstMatrix left, detail::ConstMatrix right, float beta,
                      detail::Matrix result, bool has_tf32) {
  // TF32 lacks the last 13 bits of a float.
  const std::uint32_t kept = has_tf32 ? ~0x1FFFU : ~0U;
  const auto factor = [&](const float* value) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(*value) & kept);
  };
  for (std::size_t row = 0; row < result.rows; ++row) {
    for (std::size_t column = 0; column < result.columns; ++column) {
      float sum = 0;
      // cuBLAS promises no order, so this is not the CPU back end's.
      for (std::size_t term = left.columns; term-- > 0;) {
        sum += factor(left.at(row, term)) * factor(right.at(term, column));
      }
      float& value = *result.at(row, column);
      value = alpha * sum + (beta == 0 ? 0 : beta * value);
    }
  }
}

cublasStatus_t multiply(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                        int m, int n, int k, const float* alpha, const float* a, int lda,
                        const float* b, int ldb, const float* beta, float* c, int ldc) {
  return in_cublas("cublasSgemm", handle, [&](Machine& machine) {
    require(handle->workspace != nullptr, "may allocate without a workspace");
    require(c != a && c != b, "cannot work in place");
    const float error = handle->gpu == machine.options.wrong_gpu ? 1.001F : 1;
    const auto run = [alpha = *alpha * error, beta = *beta, has_tf32 = handle->has_tf32,
                      left = blas_matrix(machine, a, on_a, m, k, lda),
                      right = blas_matrix(machine, b, on_b, k, n, ldb),
                      result = blas_matrix(machine, c, CUBLAS_OP_N, m, n, ldc)] {
      multiply_plainly(alpha, left, right, beta, result, has_tf32);
    };
    machine.enqueue(handle->stream, {.run = run});
  });
}

cublasStatus_t multiply_each(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                             int m, int n, int k, const float* alpha, const float* a, int lda,
                             long long a_step, const float* b, int ldb, long long b_step,
                             const float* beta, float* c, int ldc, long long c_step, int count) {
  cublasStatus_t status = in_cublas("cublasSgemmStridedBatched", handle, [&](Machine&) {
    require(count == 1 || c_step >= std::int64_t{ldc} * (n - 1) + m,
            "needs results that do not overlap");
  });
  for (int each = 0; each < count && status == CUBLAS_STATUS_SUCCESS; ++each) {
    status = multiply(handle, on_a, on_b, m, n, k, alpha, a + each * a_step, lda, b + each * b_step,
                      ldb, beta, c + each * c_step, ldc);
  }
  return status;
}

/// The compiler checks each double against the declaration in NVIDIA's header.
template <typename Declared>
void* as_symbol(std::type_identity_t<Declared>* function) {
  return reinterpret_cast<void*>(function);
}

#define HEADRACE_DOUBLE(name, function) \
  { HEADRACE_QUOTE(name), as_symbol<decltype(name)>(function) }

void* double_named(std::string_view name) {
  const std::map<std::string_view, void*> symbols = {
      HEADRACE_DOUBLE(cuGetErrorString, driver_error_text),
      HEADRACE_DOUBLE(cuDeviceGet, get_device),
      HEADRACE_DOUBLE(cuDevicePrimaryCtxRetain, retain_context),
      HEADRACE_DOUBLE(cuCtxPushCurrent, push_context),
      HEADRACE_DOUBLE(cuCtxPopCurrent, pop_context),
      HEADRACE_DOUBLE(cublasGetStatusString, cublas_error_text),
      HEADRACE_DOUBLE(cublasCreate, create_handle),
      HEADRACE_DOUBLE(cublasDestroy, destroy_handle),
      HEADRACE_DOUBLE(cublasSetStream, set_stream),
      HEADRACE_DOUBLE(cublasSetWorkspace, set_workspace),
      HEADRACE_DOUBLE(cublasSetMathMode, set_math_mode),
      HEADRACE_DOUBLE(cublasSgemm, multiply),
      HEADRACE_DOUBLE(cublasSgemmStridedBatched, multiply_each)};
  return symbols.at(name);
}

}  // namespace
}  // namespace headrace::testing

namespace headrace::detail::gpu {

void* find_nvidia_function(NvidiaLibrary library, const char* name) {
  bool has_cublas = false;
  testing::succeeds("dlopen", testing::Machine::Needs::nothing,
                    [&](testing::Machine& machine) { has_cublas = machine.options.has_cublas; });
  if (library == NvidiaLibrary::cublas && !has_cublas) {
    throw IoError(soname_of(library) + " is missing");
  }
  return testing::double_named(name);
}

}  // namespace headrace::detail::gpu
