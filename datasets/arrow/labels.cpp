#include "datasets/arrow/labels.h"

#include <algorithm>
#include <set>

#include "datasets/arrow/scalars.h"
#include "datasets/common/text_labels.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

/// A dictionary's different values as text; none if there are too many to be classes.
std::vector<std::string> categories_of(const ArrowCell& first) {
  const ArrowCell values{first.field->children.data(), first.array->dictionary};
  if (values.array->length > most_numbered_classes) return {};
  std::vector<std::string> names;
  std::set<std::string> seen;
  std::string text;
  for (std::int64_t place = 0; place < values.array->length; ++place) {
    spell_cell(values + place, text);
    if (!text.empty() && seen.insert(composed(text)).second) names.push_back(composed(text));
  }
  return names;
}

/// Gives the examples without a label their places among the others, with zeros.
Tensor with_gaps(const Tensor& present, const std::vector<bool>& is_missing) {
  Tensor all = uninitialised_tensor(present.dtype(), {std::ssize(is_missing)});
  std::ranges::fill(all.bytes(), std::byte{});
  const std::size_t width = size_of(present.dtype());
  const std::byte* next = present.bytes().data();
  for (std::size_t row = 0; row < is_missing.size(); ++row) {
    if (is_missing[row]) continue;
    std::copy_n(next, width, all.bytes().data() + row * width);
    next += width;
  }
  return all;
}

/// The cells of the examples that have a label.
struct LabelCells {
  /// For a `ClassLabel`; otherwise `texts` has them.
  std::vector<std::int64_t> numbers;
  Strings texts;
  std::vector<bool> is_missing;

  std::size_t row_of(std::size_t label) const {
    std::size_t row = 0;
    for (; is_missing[row] || label > 0; ++row) label -= is_missing[row] ? 0 : 1;
    return row;
  }
};

LabelCells read_label_cells(const ArrowInput& input, const ArrowColumn& column,
                            const std::vector<std::string>& marks) {
  const bool has_names = !input.field(column.number).class_names.empty();
  LabelCells cells;
  std::string text;
  const auto add = [&](const ArrowCell& cell) {
    if (has_names) {
      const std::int64_t number = class_number_of(cell);
      if (number >= 0) cells.numbers.push_back(number);
      return number >= 0;
    }
    spell_cell(cell, text);
    const bool is_present = !text.empty() && std::ranges::count(marks, text) == 0;
    if (is_present) cells.texts.push_back(text);
    return is_present;
  };
  try {
    input.for_each_block({&column.number, 1}, [&](std::size_t, std::span<const ArrowRow> rows) {
      for (const ArrowRow& row : rows) cells.is_missing.push_back(!add(row[column.number]));
    });
  } catch (const BadCell& fault) {
    fault.refuse(input.name(), cells.is_missing.size(), column.name);
  }
  return cells;
}

}  // namespace

std::vector<std::string> declared_classes(const ArrowInput& input, std::size_t column) {
  const ArrowField& field = input.field(column);
  if (!field.has_chosen_order) return field.class_names;
  std::set<std::vector<std::string>> found;
  input.for_each_batch({&column, 1}, [&](const ArrowBatch& batch) {
    const ArrowCell& first = batch.columns[column];
    if (found.size() > 1 || first.type() == ArrowField::Type::null) return;
    try {
      found.insert(first.field->has_chosen_order ? categories_of(first)
                                                 : std::vector<std::string>());
    } catch (const BadCell& fault) {
      fail<DataError>("{}: the column {} {}", input.name(), quoted_cell(field.name), fault.what());
    }
  });
  return found.size() == 1 ? *found.begin() : std::vector<std::string>();
}

ArrowLabels read_arrow_labels(const ArrowInput& input, const ArrowColumn& column,
                              OpenOptions options) {
  const ArrowField& field = input.field(column.number);
  LabelCells cells = read_label_cells(input, column, options.table.missing);
  if (cells.numbers.empty() && cells.texts.size() == 0) return {};
  const auto place = [&](std::size_t label) {
    return fmt::format("{}, row {}", input.name(), cells.row_of(label));
  };
  Labels labels = naming_target("the column " + quoted_cell(column.name), [&] {
    if (!field.class_names.empty()) {
      // Names that come twice could not be told apart by name.
      if (options.classes == field.class_names) options.classes.clear();
      return labels_from_names(std::move(cells.numbers), field.class_names, options.classes, place);
    }
    if (options.classes.empty() && options.table.task != TableTask::regression) {
      options.classes = declared_classes(input, column.number);
    }
    if (holds_quantities(field.values())) options.table.decimal_mark = '.';
    return labels_from_texts(cells.texts, options, place);
  });
  labels.values = with_gaps(labels.values, cells.is_missing);
  return {std::move(labels), std::move(cells.is_missing)};
}

}  // namespace headrace::detail
