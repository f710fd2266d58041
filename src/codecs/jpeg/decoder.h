#pragma once

#include <optional>

#include "src/codecs/jpeg/header.h"
#include "src/codecs/jpeg/huffman.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// Decodes windows of JPEG files to RGB, as stored: orientation is the caller's business. The
/// pixels are those of libjpeg-turbo's whole decode, unless damage makes them overflow. For one
/// thread at a time.
class JpegDecoder {
 public:
  /// Takes any JPEG: what `decode_simple` cannot goes to libjpeg-turbo. Throws `BadImage`.
  ImageView decode(const JpegHeader& header, const JpegPart& part, Scratch& scratch);

  /// Walks to the MCUs under the window and decodes only those. Nothing, if the file is not simple
  /// or its tables or markers are damaged, which does not depend on the window.
  std::optional<ImageView> decode_simple(const JpegHeader& header, const JpegPart& part,
                                         Scratch& scratch);

 private:
  ScanTables tables_;
};

}  // namespace headrace::detail
