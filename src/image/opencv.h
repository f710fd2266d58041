#pragma once

// What Headrace uses of OpenCV. module.cpp is linked with OpenCV's static libraries into a shared
// one, whose bytes are carried as data and loaded on first use. So a job that needs none of this
// pays nothing, and a host program's own OpenCV shares no code, setting or thread with it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "headrace/transformers.h"
#include "src/image/paint.h"
#include "src/image/view.h"

namespace headrace::detail {

/// Any threads may call these. Canvases are uint8, and are changed in place.
struct OpenCv {
  /// One channel. Those of 4 or 8 bytes are taken for floats, which `nearest` only copies.
  struct Remapping {
    const std::byte* image;
    Size size;
    std::size_t element_bytes;
    /// For each pixel of the whole result, where it comes from.
    const float* columns;
    const float* rows;
    Resample filter;
    Window window;
    std::byte* output;
  };

  /// Interleaved RGB bytes.
  struct Paper {
    std::uint8_t* pixels;
    Size size;
  };

  void (*rgb_to_lab)(const Canvas& image);
  void (*lab_to_rgb)(const Canvas& image);
  void (*median_blur)(const Canvas& image, int kernel_size);
  /// The mean along a line from the kernel's middle to `end` and as far the other way, rounded.
  void (*motion_blur)(const Canvas& image, Point end);
  /// Call it through remap.h, since its sums of floats differ between processors.
  void (*remap)(const Remapping& remapping);
  /// Sets to 1 the pixels of one channel that a polygon covers.
  void (*fill_polygon)(const Canvas& mask, std::span<const Point> corners);
  /// Writes ASCII in letters about 9 pixels high, from the left end of their base line.
  void (*write_text)(const Paper& paper, std::string_view text, Point start,
                     const std::array<std::uint8_t, 3>& color);
  int (*text_width)(std::string_view text);
};

/// Throws `IoError` if it cannot be loaded.
const OpenCv& opencv();

/// The bytes of the shared library.
std::string_view opencv_module();

}  // namespace headrace::detail
