#pragma once

#include <optional>
#include <span>

#include "src/codecs/jpeg/entropy.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// A simple JPEG's compressed data, copied to scratch memory as plain bits and read forwards.
class Scan {
 public:
  /// Nothing, if its markers are not the ones that the header calls for.
  static std::optional<Scan> unstuff(const JpegHeader& header, Scratch& scratch);

  /// At the start of a restart interval; without restarts, the whole scan is interval 0.
  ScanCursor start_of(std::int64_t interval) const;

  /// Goes on to some MCUs of a row, and decodes them to the start of `coefficients`.
  bool read(const EntropyDecoder& decoder, int row, Range columns,
            const CoefficientRows& coefficients);

 private:
  const std::uint8_t* data_ = nullptr;
  /// The MCUs from one restart to the next.
  std::int64_t interval_ = 0;
  /// The byte at which each interval starts, and at which the last one ends.
  std::span<std::uint64_t> interval_starts_;
  ScanCursor cursor_;
  /// The MCU that `cursor_` is at.
  std::int64_t reached_ = 0;
};

}  // namespace headrace::detail
