#pragma once

#include <optional>

#include "src/codecs/jpeg/damage.h"
#include "src/codecs/jpeg/header.h"
#include "src/codecs/jpeg/huffman.h"
#include "src/codecs/jpeg/scan.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// What a pass over all the codes of a sound file leaves for its later decodes.
struct CheckedJpeg {
  /// The file's CRC-32, so that a file that has changed since is checked again.
  std::uint32_t checksum = 0;
  std::span<const EntryPoint> entry_points;
};

/// How one file's codes are checked.
struct JpegCheck {
  Damage damage = Damage::refused;
  /// The most entry points to note.
  std::size_t room = 0;
  /// From an earlier decode. One that checks a simple file sets it, in its scratch memory.
  std::optional<CheckedJpeg> result{};
};

/// Decodes windows of JPEG files to RGB, as stored: orientation is the caller's business. The
/// pixels are those of libjpeg-turbo's whole decode, unless damage that no code shows makes them
/// overflow. For one thread at a time.
class JpegDecoder {
 public:
  /// Takes any JPEG. Only the MCUs under the window are decoded, but all the codes are checked, so
  /// being bad never depends on the window. Throws `BadImage`.
  ImageView decode(const JpegHeader& header, const JpegPart& part, JpegCheck& check,
                   Scratch& scratch);

  /// What is wrong with a simple file's codes, in words that depend on no window; otherwise empty.
  std::string_view find_damage(const JpegHeader& header, Scratch& scratch);

  /// Nothing, if the file is one for libjpeg: not simple, or with odd tables or markers.
  std::optional<Scan> open_scan(const JpegHeader& header, Scratch& scratch);

 private:
  /// Nothing, if the scan is damaged.
  std::optional<ImageView> decode_scan(const JpegHeader& header, const JpegPart& part, Scan& scan,
                                       JpegCheck& check, Scratch& scratch) const;

  ScanTables tables_;
};

}  // namespace headrace::detail
