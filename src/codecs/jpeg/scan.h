#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "src/codecs/jpeg/entropy.h"
#include "src/codecs/jpeg/interleaved.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// A `ScanCursor` in ten bytes. A scan's entry points divide its MCUs evenly.
struct [[gnu::packed]] EntryPoint {
  std::uint32_t bit;
  std::int16_t luma;
  std::int16_t blue;
  std::int16_t red;
};

/// A simple JPEG's compressed data, copied to scratch memory as plain bits and read forwards. It
/// passes through every code and checks it, unless it is given entry points.
class Scan {
 public:
  /// Nothing, if its markers are not the ones that the header calls for.
  static std::optional<Scan> unstuff(const JpegHeader& header, Scratch& scratch);

  /// Makes room for up to `most` entry points, which are complete once `finish` succeeds.
  std::span<const EntryPoint> note_entry_points(std::size_t most, Scratch& scratch);

  /// Takes those that an earlier pass over the same bytes noted, and from now on jumps.
  void use_entry_points(std::span<const EntryPoint> points);

  /// Goes on to some MCUs of a row, and decodes them to the start of `coefficients`. False on
  /// damage.
  bool read(const EntropyDecoder& decoder, int row, Range columns,
            const CoefficientRows& coefficients);

  /// Goes on to an MCU of data that has been checked, and leaves up to `count` from there on for
  /// the caller to decode.
  McuRun lend(const EntropyDecoder& decoder, std::int64_t mcu, int count);

  /// Goes on to an MCU, counted from the first, or to the end. Both return false on damage.
  bool skip_to(const EntropyDecoder& decoder, std::int64_t mcu);
  bool finish(const EntropyDecoder& decoder) { return is_checked_ || skip_to(decoder, mcus_); }

  const ScanCursor& cursor() const { return cursor_; }

  /// The MCUs from one place that it can jump to until the next.
  std::int64_t jump_spacing() const { return is_checked_ ? spacing_ : mcus_; }

  /// What was wrong, for a message.
  std::string_view damage() const { return damage_; }

 private:
  void start_interval(std::int64_t interval);
  void set_spacing(std::size_t points);
  void jump_towards(std::int64_t mcu);

  /// Calls `pass` with each number of MCUs that it is to move the cursor by, to get to `end`.
  template <typename Pass>
  bool walk_to(const EntropyDecoder& decoder, std::int64_t end, const Pass& pass);

  /// Takes stock after a pass: checks what it met, crosses a restart, and notes an entry point.
  bool arrive(const EntropyDecoder& decoder, bool has_passed);

  /// At the end of an interval: whether what is left of its data is no part of a picture.
  bool has_only_padding_left(const EntropyDecoder& decoder) const;

  const std::uint8_t* data_ = nullptr;
  std::int64_t mcus_ = 0;
  /// The largest DC terms that are not damage.
  std::array<int, 3> highest_dc_{};
  /// The MCUs from one restart to the next; without restarts, the whole scan is one interval.
  std::int64_t interval_ = 0;
  /// The byte at which each interval starts, and at which the last one ends.
  std::span<std::uint64_t> interval_starts_;

  /// The MCUs from one entry point to the next. The start of the scan needs none.
  std::int64_t spacing_ = 0;
  std::span<EntryPoint> noted_;
  std::span<const EntryPoint> known_;
  bool is_checked_ = false;

  ScanCursor cursor_;
  /// The MCU that `cursor_` is at, and the one at which its interval ends.
  std::int64_t reached_ = 0;
  std::int64_t interval_end_ = 0;
  std::string_view damage_;
};

}  // namespace headrace::detail
