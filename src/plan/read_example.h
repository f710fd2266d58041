#pragma once

#include <cstddef>

#include "headrace/tensor.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// One source of one example, as a loader without transformers gives it, but on the calling thread.
/// What it throws is for `current_failure` to explain.
Tensor read_source(const Reader& reader, std::size_t index, std::size_t source);

}  // namespace headrace::detail
