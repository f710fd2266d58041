#pragma once

#include <array>
#include <string_view>

namespace headrace::detail {

/// In the order of `SourceKind`'s values.
inline constexpr std::array<std::string_view, 9> kind_names = {
    "image", "mask", "depth", "boxes", "points", "label", "text", "other", "unknown"};

/// In the order of `BoxFormat`'s values.
inline constexpr std::array<std::string_view, 8> box_format_names = {
    "xyxy",          "xywh",          "cxcywh",          "yxyx",
    "relative_xyxy", "relative_xywh", "relative_cxcywh", "relative_yxyx"};

}  // namespace headrace::detail
