#pragma once

#include <optional>
#include <span>

#include "src/jpeg/scan_walker.h"
#include "src/memory/scratch.h"

namespace headrace::detail {

/// Neighbouring MCUs, with no restart between them.
struct ScanRun {
  ScanCursor begin;
  ScanCursor end;
};

/// A simple JPEG's compressed data, copied to scratch memory as plain bits.
class Scan {
 public:
  /// Nothing, if its restart markers are not the ones that the header calls for.
  static std::optional<Scan> unstuff(const JpegHeader& header, Scratch& scratch);

  ScanBits bits() const { return {data_, 8 * interval_starts_.back()}; }

  /// The runs that make up a window of MCUs, in order; none if the data on the way is damaged.
  std::span<const ScanRun> find_runs(const Window& mcus, const ScanWalker& walker,
                                     Scratch& scratch) const;

 private:
  const std::uint8_t* data_ = nullptr;
  int mcus_across_ = 0;
  /// The MCUs from one restart to the next; all of them where there are no restarts.
  std::int64_t interval_ = 0;
  /// The byte at which each interval starts, and at which the last one ends.
  std::span<std::uint64_t> interval_starts_;
};

}  // namespace headrace::detail
