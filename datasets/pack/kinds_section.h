#pragma once

// The part of a catalogue that says what each source means.

#include "datasets/pack/encoding.h"
#include "headrace/schema.h"

namespace headrace::detail {

/// Whether a release that knows no kinds would misread the sources, or the rule for stored data
/// would find other kinds for them.
bool needs_kinds_section(const Schema& schema);

void write_kinds_section(const Schema& schema, ByteWriter& out);

/// Throws `PackDamage`.
void read_kinds_section(ByteReader& in, Schema& schema);

}  // namespace headrace::detail
