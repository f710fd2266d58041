#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace headrace::detail {

/// The orientation, from 1 (upright) to 8, in EXIF data from its TIFF header on. Nothing, if the
/// data is damaged or does not say.
std::optional<int> exif_orientation(std::span<const std::uint8_t> tiff);

}  // namespace headrace::detail
