#pragma once

#include <cstddef>

#include "headrace/tensor.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// One source of one example, whatever its kind: an array as it is stored, and an image file as
/// upright RGB bytes. What it throws is for `current_failure` to explain.
Tensor read_plain_source(const Reader& reader, std::size_t index, std::size_t source);

}  // namespace headrace::detail
