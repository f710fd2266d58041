#pragma once

#include "datasets/fuel/layout.h"
#include "datasets/fuel/library/open_array.h"

namespace headrace::detail::fuel {

/// Throws `BadFile` if not even libhdf5 can read the array: it lacks a filter, or would overrun.
void check_storage(const OpenArray& array);

/// Whether the rows are in other files, as a virtual array's or external storage's are.
bool is_stored_elsewhere(const OpenArray& array);

/// Nothing if the array is for libhdf5 to read. Offsets are in `file`.
std::optional<Layout> find_layout(const OpenArray& array, hid_t file);

/// The chunk that starts at `row`.
Chunk find_chunk(const OpenArray& array, std::uint64_t row);

}  // namespace headrace::detail::fuel
