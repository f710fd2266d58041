#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "training/backend/backend.h"

namespace headrace::detail {

class TraceLog;

/// The back end for "cpu", "cpu:K", "cuda", "cuda:K" or "auto", which is the first GPU that proves
/// fit, or else the CPU. A CPU computes on up to `threads`, and with `tf32` a GPU may round the
/// factors of its matrix products. Any other name is a `UsageError`, and a device that is not there
/// is an `Error` with the cause.
std::unique_ptr<Backend> make_backend(std::string_view device, std::size_t threads,
                                      std::shared_ptr<TraceLog> trace = nullptr, bool tf32 = false);

/// Among several ranks, "auto" and "cuda" stand for a machine's usable GPUs in turn, if it has any.
std::string device_of_rank(std::string_view device, std::size_t local_rank);

}  // namespace headrace::detail
