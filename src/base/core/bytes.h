#pragma once

#include <cstdint>
#include <span>

namespace headrace::detail {

using Bytes = std::span<const std::uint8_t>;

}  // namespace headrace::detail
