#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "src/base/core/bytes.h"
#include "src/image/view.h"

namespace headrace::detail {

/// How an image is cut into MCUs, the smallest rectangles with whole blocks of every component.
struct McuGrid {
  Size image;
  /// One MCU, in pixels.
  Size mcu;
  int components = 0;

  /// The MCUs down and across.
  Size count() const { return cells_in(image, mcu); }

  /// The MCUs that must be decoded for a window's pixels to equal those of a whole decode.
  Window mcus_for(const Window& pixels) const;

  /// The pixels of the image that some MCUs cover.
  Window pixels_of(const Window& mcus) const;

  /// Whether the block decoder takes this grid, given that only the first component has more than
  /// one block in an MCU: grey, 4:4:4, 4:2:2, 4:4:0 or 4:2:0.
  bool is_common() const;
};

/// What is wanted of a JPEG: a window of the image made `reduction` times smaller, rounded up.
struct JpegPart {
  /// Not explicit: a window alone is a part at full scale.
  JpegPart(const Window& pixels, int times_smaller = 1)
      : window(pixels), reduction(times_smaller) {}

  Window at_full_scale(Size image) const { return area_of(window, {reduction, reduction}, image); }

  Window window;
  /// 1, 2, 4 or 8. Only a common JPEG can be reduced.
  int reduction;
};

/// All that turns a common JPEG's coefficients into pixels.
struct JpegFormat {
  McuGrid grid;
  /// EXIF's, from 1 (upright) to 8.
  int orientation = 1;
  /// For each component, in zigzag order.
  std::array<std::array<std::uint16_t, 64>, 3> quantisation{};
};

}  // namespace headrace::detail
