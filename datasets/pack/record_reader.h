#pragma once

#include "datasets/pack/catalog.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// Reads one source of an example: of a tiled image, only its head. All that is read is checked.
/// The first three arguments must outlive the record. Throws `PackDamage`, or `BadImage` for a
/// marker.
Record read_record(const ByteSource& file, const RecordPlace& place, const SourceSpec& spec,
                   const Fetch& fetch);

}  // namespace headrace::detail
