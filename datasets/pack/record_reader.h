#pragma once

#include "datasets/pack/catalog.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// Reads one source of an example: its head, and then only the tiles under the window that
/// `fetch` asks for. All that is read is checked. Throws `PackDamage`, or `BadImage` for a marker.
Record read_record(const ByteSource& file, const RecordPlace& place, const SourceSpec& spec,
                   const Fetch& fetch);

}  // namespace headrace::detail
