#pragma once

#include "src/codecs/jpeg/damage.h"
#include "src/codecs/jpeg/indexed.h"
#include "src/stream/step.h"

namespace headrace::detail {

/// A record's shape; an encoded image's sides are `varying`.
std::span<const std::int64_t> shape_of(const Record& record);

/// Whether it is an image file or an indexed JPEG.
bool is_encoded(const Record& record);

/// The pixels of a record that holds a uint8 image undecoded: an array or a window.
PixelWindow pixel_window(const Record& record);

inline Damage damage_for(const PlacedExample& example) {
  return example.reader.accepts_damage(example.index) ? Damage::accepted : Damage::refused;
}

/// The record with a JPEG in it indexed, if it can be; `scratch` then holds it. Throws `BadImage`.
Record indexed_if_possible(const Record& record, Scratch& scratch);

}  // namespace headrace::detail
