#pragma once

#include <span>

#include "src/jpeg/scan.h"

namespace headrace::detail {

/// Joins runs of a simple JPEG's MCUs into a whole JPEG of `size`, with the same coefficients.
/// `walker` is prepared for the header. Empty if a DC difference has no code, which takes a
/// damaged file.
Bytes splice(const JpegHeader& header, const ScanWalker& walker, ScanBits bits,
             std::span<const ScanRun> runs, Size size, Scratch& scratch);

}  // namespace headrace::detail
