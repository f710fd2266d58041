#pragma once

// A Huffman code cannot be found until the one before it is known, so one stream leaves most of a
// core idle. Entry points make a JPEG several streams, which this decodes a code of each in turn.

#include "src/base/core/function_ref.h"
#include "src/codecs/jpeg/block_decoder.h"
#include "src/codecs/jpeg/entropy.h"

namespace headrace::detail {

/// The state of more would not fit in registers.
inline constexpr int interleaved_streams = 3;

/// Whether some MCUs, with entry points that are `spacing` MCUs apart, are enough to gain by it.
bool suits_interleaving(const McuGrid& grid, const Window& mcus, std::int64_t spacing);

/// MCUs of one row whose codes follow one another. Decoding them moves the cursor.
struct McuRun {
  /// Null if the data is damaged.
  ScanCursor* cursor = nullptr;
  int count = 0;
};

/// Gives a stream the run at the start of some columns. Each stream asks in the order of the scan.
using FindRun = FunctionRef<McuRun(int stream, int row, Range columns)>;

/// Reads and transforms all the rows of `blocks`, which has a buffer for each stream. It is safe on
/// damaged data and may then return false, but it does not check the data as `Scan` does.
bool decode_interleaved(const EntropyDecoder& decoder, std::int64_t spacing, FindRun find_run,
                        BlockDecoder& blocks, Scratch& scratch);

}  // namespace headrace::detail
