#include "datasets/arrow/table_cells.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "datasets/arrow/scalars.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/stream/table/batch_columns.h"

namespace headrace::detail {

TableCells::TableCells(const TableLayout& layout) : layout_(layout) {
  for (const std::string& mark : layout.missing) {
    double number = 0;
    const auto [end, error] = std::from_chars(mark.data(), mark.data() + mark.size(), number);
    if (error == std::errc() && end == mark.data() + mark.size())
      missing_numbers_.push_back(number);
  }
}

double TableCells::stored_number(const ArrowCell& cell) const {
  const double number = quantity_of(cell);
  if (cell.type() == ArrowField::Type::date) return number;
  const bool is_short = cell.field->dtype == DType::float32;
  const auto is_mark = [&](double mark) {
    return is_short ? static_cast<float>(mark) == static_cast<float>(number) : mark == number;
  };
  return std::ranges::any_of(missing_numbers_, is_mark) ? no_number : number;
}

bool TableCells::spell(const ArrowCell& cell, std::size_t column, std::string& text) const {
  spell_cell(cell, text);
  // A class may be called "null", and is still no missing cell.
  if (!cell.field->class_names.empty()) return !text.empty();
  if (holds_quantities(*cell.field) && std::isnan(stored_number(cell))) return false;
  return !layout_.is_missing(text, layout_.columns[column].has_na_word);
}

void TableCells::survey(const ArrowCell& cell, std::size_t column, std::size_t line,
                        ColumnSurvey& survey, LabelSurvey* labels, std::string& text) const {
  if (holds_quantities(*cell.field)) {
    const double number = stored_number(cell);
    if (std::isnan(number)) return survey.add_missing("", false);
    if (std::isinf(number)) {
      fail<BadCell>("is {0}; mend it, or list {0} as missing (--missing)", number);
    }
    survey.fix_decimal_point();
    // Integers that float64 would round are spelt out, and so found to be ids.
    const bool is_long = cell.type() == ArrowField::Type::number &&
                         !is_floating(cell.field->dtype) && std::abs(number) >= 0x1p53;
    if (labels == nullptr && !is_long) {
      return survey.add_stored(cell.type() == ArrowField::Type::date, line);
    }
  }
  if (!spell(cell, column, text)) return survey.add_missing(text, false);
  survey.add(text, line);
  if (labels != nullptr) labels->add(text, line);
}

double TableCells::number(const ArrowCell& cell, const TableReading::Column& column,
                          std::string& text) const {
  if (holds_quantities(*cell.field)) return stored_number(cell);
  if (!spell(cell, column.number, text)) return no_number;
  const double number = column.number_in(text);
  if (std::isnan(number)) throw BadCell("has changed since it was opened");
  return number;
}

std::uint64_t TableCells::key(const ArrowCell& cell, std::size_t column, std::string& text) const {
  if (!spell(cell, column, text)) return missing_key;
  if (!is_usually_spelt(text)) text = usual_spelling(text);
  return text_key(text);
}

}  // namespace headrace::detail
