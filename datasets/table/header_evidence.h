#pragma once

#include <span>

#include "datasets/text/rows.h"

namespace headrace::detail {

enum class RowRole {
  header,
  data,
  /// Some cells say one thing, and some the other.
  doubtful,
  /// No cell says either.
  unknown
};

/// Whether a cell reads as a number, with either decimal mark.
bool is_number_cell(std::string_view cell);

/// What a row is, by how its first `width` cells differ from those `below`. A word above numbers,
/// or above other words that repeat, is a column's name.
RowRole role_of_row(const TableRow& row, std::span<const TableRow> below, std::size_t width,
                    std::span<const std::string> missing);

/// Whether a row with only its first cell filled is unlike the rows `below`, as a title is.
bool is_unlike_first_column(const TableRow& row, std::span<const TableRow> below);

}  // namespace headrace::detail
