#pragma once

// What version 2 adds to the end of the catalogue.

#include <optional>

#include "datasets/pack/catalog.h"

namespace headrace::detail {

class Reader;

/// What the examples' tables know, all together; nothing unless the first is from one.
std::optional<TableFacts> facts_to_pack(const Reader& reader);

bool needs_table_section(const Catalog& catalog);
void write_table_section(const Catalog& catalog, ByteWriter& out);

/// Throws `PackDamage`, or `DataError` for a layout that cannot be read.
void read_table_section(ByteReader& in, Catalog& catalog);

}  // namespace headrace::detail
