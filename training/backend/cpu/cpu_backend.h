#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "training/backend/backend.h"

namespace headrace::detail {

class TraceLog;
struct Kernels;

/// Computes on the calling thread and on up to `threads - 1` of oneTBB's workers, when loaders
/// leave them idle. Its memory is the host's, and each operation has finished when it returns.
std::unique_ptr<Backend> make_cpu_backend(std::size_t threads,
                                          std::shared_ptr<TraceLog> trace = nullptr,
                                          std::string name = "cpu");

/// A CPU back end that computes with one instruction set of `all_kernels`.
std::unique_ptr<Backend> make_cpu_backend(std::size_t threads, const Kernels& kernels);

}  // namespace headrace::detail
