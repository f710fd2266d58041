#pragma once

#include <string>

#include "training/run/checkpoint/safetensors.h"

namespace headrace::detail {

inline constexpr const char* checksum_key = "headrace.checksum";

/// Of a checkpoint's tensors and of all its own metadata but the checksum.
std::string checksum_of(const Safetensors& file);

}  // namespace headrace::detail
