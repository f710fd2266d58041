#pragma once

#include <array>
#include <cstdint>

#include "src/codecs/jpeg/format.h"

namespace headrace::detail {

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

/// A component's Huffman tables, each as 16 counts followed by the symbols.
struct HuffmanSpecification {
  Bytes dc;
  Bytes ac;
};

/// What a JPEG says before its first scan. The spans point into the file.
struct JpegHeader {
  Bytes file;
  /// The quantisation tables are complete only if `is_simple`.
  JpegFormat format;

  /// Whether it is grey or YCbCr on a common grid, however its coefficients are coded.
  bool is_common = false;

  /// Whether it is also one Huffman-coded scan, with nothing odd in its headers. Only then are the
  /// members below complete.
  bool is_simple = false;
  int restart_interval = 0;
  std::array<HuffmanSpecification, 3> tables{};
  /// The rest of the file, from the compressed data on.
  Bytes scan;
};

bool is_jpeg(Bytes file);

/// Throws `BadImage` if the headers are unusable or no end marker follows the last scan.
JpegHeader read_jpeg_header(Bytes file);

}  // namespace headrace::detail
