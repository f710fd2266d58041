#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace headrace::detail {

/// The orientation, from 1 (upright) to 8, in a block that starts with "Exif". Nothing, if the
/// block is something else, is damaged or does not say.
std::optional<int> exif_orientation(std::span<const std::uint8_t> block);

}  // namespace headrace::detail
