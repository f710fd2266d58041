#pragma once

// Single numbers, dates, flags and words, as they would be read from a CSV file. The cells must be
// values, and no indices of a dictionary. The functions throw `BadCell`.

#include <string>

#include "datasets/arrow/cell.h"

namespace headrace::detail {

/// Whether the cells are numbers, decimals or dates, and no numbers of named classes.
bool holds_quantities(const ArrowField& field);

/// The value of a number or a decimal, a date's days since 1970, or NaN for a null.
double quantity_of(const ArrowCell& cell);

/// A `ClassLabel`'s place among the names, or -1 if the cell has no label.
std::int64_t class_number_of(const ArrowCell& cell);

/// Replaces `text` with what a CSV file's reader would make of the cell: nothing for a null or a
/// NaN, a class's name for its number, and words without the spaces around them.
void spell_cell(const ArrowCell& cell, std::string& text);

}  // namespace headrace::detail
