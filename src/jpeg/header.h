#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "src/image/view.h"

namespace headrace::detail {

using Bytes = std::span<const std::uint8_t>;

/// The second byte of the markers that matter here; the first is always 0xFF.
namespace marker {
inline constexpr std::uint8_t baseline_frame = 0xC0;
inline constexpr std::uint8_t extended_frame = 0xC1;
inline constexpr std::uint8_t huffman_tables = 0xC4;
inline constexpr std::uint8_t first_restart = 0xD0;
inline constexpr std::uint8_t start_of_image = 0xD8;
inline constexpr std::uint8_t end_of_image = 0xD9;
inline constexpr std::uint8_t start_of_scan = 0xDA;
inline constexpr std::uint8_t quantisation_tables = 0xDB;
inline constexpr std::uint8_t restart_interval = 0xDD;
inline constexpr std::uint8_t jfif = 0xE0;
inline constexpr std::uint8_t exif = 0xE1;
inline constexpr std::uint8_t adobe = 0xEE;
inline constexpr std::uint8_t comment = 0xFE;
}  // namespace marker

inline constexpr int most_components = 4;

/// How a scan is cut into MCUs, the smallest rectangles that hold whole blocks of every component.
struct McuGrid {
  Size image;
  /// One MCU, in pixels.
  Size mcu;
  int components = 0;
  /// The 8x8 blocks that each component has in an MCU.
  std::array<int, most_components> blocks{};

  /// The MCUs down and across.
  Size count() const {
    return {(image.height + mcu.height - 1) / mcu.height,
            (image.width + mcu.width - 1) / mcu.width};
  }

  /// The MCUs that must be decoded for a window's pixels to equal those of a whole decode.
  Window mcus_for(const Window& pixels) const;

  /// The pixels of the image that some MCUs cover.
  Window pixels_of(const Window& mcus) const;
};

/// What a JPEG says before its first scan. The spans point into the file.
struct JpegHeader {
  /// A component's Huffman tables, each as 16 counts followed by the symbols.
  struct Tables {
    Bytes dc;
    Bytes ac;
  };

  Bytes file;
  McuGrid grid;
  /// EXIF's, from 1 (upright) to 8.
  int orientation = 1;

  /// Whether it is one Huffman-coded scan of all components, with nothing odd in its headers.
  /// Only then are the members below complete.
  bool is_simple = false;
  int restart_interval = 0;
  std::array<Tables, most_components> tables{};
  /// Whole segments, marker and length included.
  Bytes frame_segment;
  Bytes scan_segment;
  /// The other segments that decide pixels: quantisation tables, and JFIF's and Adobe's notes on
  /// the colour space.
  std::array<Bytes, 8> colour_segments{};
  /// The rest of the file after `scan_segment`.
  Bytes scan;
};

bool is_jpeg(Bytes file);

/// Throws `BadImage` if the headers are unusable or no end marker follows the last scan. That is
/// all that is checked up front, so that being bad never depends on the window.
JpegHeader read_jpeg_header(Bytes file);

}  // namespace headrace::detail
