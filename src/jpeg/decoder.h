#pragma once

#include <optional>

#include "src/jpeg/header.h"
#include "src/jpeg/scan_walker.h"
#include "src/memory/scratch.h"

namespace headrace::detail {

/// Decodes windows of JPEG files to RGB, as stored: orientation is the caller's business. Each way
/// gives the pixels of libjpeg-turbo's whole decode. For one thread at a time.
class JpegDecoder {
 public:
  /// Takes the fastest way for this file and window. Throws `BadImage`.
  ImageView decode(const JpegHeader& header, const Window& window, Scratch& scratch);

  /// Walks to the window's MCUs, splices them into a small JPEG and has libjpeg-turbo decode that.
  /// Nothing, if the file is not simple or is damaged on the way.
  std::optional<ImageView> decode_spliced(const JpegHeader& header, const Window& window,
                                          Scratch& scratch);

 private:
  ScanWalker walker_;
};

}  // namespace headrace::detail
