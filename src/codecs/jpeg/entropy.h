#pragma once

#include <array>
#include <cstdint>

#include "src/codecs/jpeg/coefficients.h"
#include "src/codecs/jpeg/huffman.h"

namespace headrace::detail {

/// The readable bytes that must follow compressed data: more than one MCU can take, so that its end
/// need be checked only once an MCU.
inline constexpr std::size_t scan_padding = 2048;

/// A place between two MCUs, with all that decoding needs in order to start there.
struct ScanCursor {
  /// Plain bits, without JPEG's stuffed zeros and markers.
  const std::uint8_t* data = nullptr;
  std::uint64_t bit = 0;
  std::uint64_t end_bit = 0;
  /// Each component's last DC term, which the next is coded as a difference from.
  std::array<std::int16_t, 3> dc{};
  /// Whether a run of zeros has passed the end of its block. libjpeg goes on without a word.
  bool has_overrun = false;
  /// The largest magnitude that each of `dc` has had at the end of an MCU.
  std::array<int, 3> peak_dc{};
};

/// Reads the MCUs of a simple JPEG. Each call returns false if the data is damaged or ends first.
struct EntropyDecoder {
  const ScanTables& tables;
  const McuGrid& grid;

  /// Passes MCUs several symbols at a time, without making their coefficients.
  bool skip(ScanCursor& cursor, std::int64_t count) const;

  /// Writes the coefficients of as many MCUs as there are `columns`, to those columns of `rows`.
  bool decode(ScanCursor& cursor, Range columns, const CoefficientRows& rows) const;
};

}  // namespace headrace::detail
