#pragma once

#include <optional>
#include <string_view>

#include "datasets/pack/encoding.h"
#include "src/codecs/jpeg/damage.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// A record before it has a place in the file, as one run of bytes so that a loader can carry it:
/// the size of its head, the head, and the body.
struct EncodedRecord {
  Bytes bytes;

  std::uint32_t head_bytes() const { return load_little_endian<std::uint32_t>(bytes.data()); }
  Bytes head_and_body() const { return bytes.subspan(sizeof(std::uint32_t)); }
  RecordKind kind() const { return static_cast<RecordKind>(head_and_body()[0]); }
};

/// Turns one source of an example into the form that a pack stores, in scratch memory. It
/// checks all of an encoded image on the way, and throws `BadImage`.
EncodedRecord encode_record(const Record& record, const SourceSpec& spec,
                            std::optional<int> jpeg_quality, Damage damage, Scratch& scratch);

/// An encoded image in a form that no reader turns. A file that has an orientation of its own, and
/// cannot be indexed, becomes pixels. Throws `BadImage`.
Record without_orientation(const Record& record, const SourceSpec& spec, Damage damage,
                           Scratch& scratch);

/// The marker that keeps a bad example's place.
EncodedRecord encode_bad_record(std::string_view cause, Scratch& scratch);

}  // namespace headrace::detail
