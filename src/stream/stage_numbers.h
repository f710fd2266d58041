#pragma once

#include <cstddef>

namespace headrace::detail {

/// Stages are numbered: reading, decoding, and then the pipeline's transformers in order.
inline constexpr std::size_t read_stage = 0;
inline constexpr std::size_t decode_stage = 1;
inline constexpr std::size_t first_transformer_stage = 2;

}  // namespace headrace::detail
