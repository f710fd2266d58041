#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace headrace::detail {

/// XXH64. Draws and saved states depend on it, so it must never change.
std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);

}  // namespace headrace::detail
