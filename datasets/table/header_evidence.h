#pragma once

#include <span>

#include "datasets/text/rows.h"

namespace headrace::detail {

enum class RowRole { header, data, doubtful };

/// Whether a cell reads as a number, with either decimal mark.
bool is_number_cell(std::string_view cell);

/// What a row is, by how its first `width` cells differ from those `below`.
RowRole role_of_row(const TableRow& row, std::span<const TableRow> below, std::size_t width,
                    std::span<const std::string> missing);

}  // namespace headrace::detail
