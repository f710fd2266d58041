#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "headrace/dtype.h"

namespace headrace::detail {

/// What an image file is decoded to.
struct PixelForm {
  /// For colors: 1 for grey, 3 for RGB or 4 for RGBA. For stored numbers: any count, which a file
  /// with one number a pixel fills by repeating it.
  int channels = 3;
  /// For colors: uint8 or uint16. For stored numbers: any type that holds the file's.
  DType dtype = DType::uint8;
  /// For masks and depth maps: palette indices and samples as they are stored, never scaled.
  bool keeps_numbers = false;
  /// What shows through where the file is transparent, from 0 to 255. Without it, alpha is dropped.
  std::optional<std::array<std::uint8_t, 3>> background{};
  /// Whether a file is bad if dropping its alpha, or its low 8 bits, would leave little of it.
  bool refuses_lost_alpha = true;
  bool refuses_lost_bits = true;
};

/// RGB bytes, whatever a file loses by that.
inline constexpr PixelForm lossy_rgb{.refuses_lost_alpha = false, .refuses_lost_bits = false};

}  // namespace headrace::detail
