#include "datasets/common/text_labels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "datasets/common/tags.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

/// The distinct texts in byte order, and for each example the number of its own.
struct Spellings {
  std::vector<std::string> names;
  std::vector<std::int64_t> numbers;
  /// How many examples have each name.
  std::vector<std::size_t> uses;

  std::size_t first_with(std::size_t name) const {
    return std::ranges::find(numbers, static_cast<std::int64_t>(name)) - numbers.begin();
  }
};

Spellings find_spellings(const Strings& texts) {
  std::map<std::string, std::int64_t> found;
  std::vector<const std::int64_t*> of_example(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) of_example[i] = &found[composed(texts[i])];
  Spellings spellings;
  for (auto& [name, number] : found) {
    number = std::ssize(spellings.names);
    spellings.names.push_back(name);
  }
  spellings.uses.resize(found.size());
  for (const std::int64_t* number : of_example) {
    ++spellings.uses[spellings.numbers.emplace_back(*number)];
  }
  return spellings;
}

/// "Cat" or "cat." beside "cat" is a slip far more often than a class. Single letters are classes.
void refuse_slips(const Spellings& spellings, LabelPlace place) {
  std::map<std::string, std::size_t> seen;
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    std::string plain = plain_label(spellings.names[name]);
    if (is_one_letter(plain)) continue;
    const auto [other, is_new] = seen.emplace(std::move(plain), name);
    if (is_new) continue;
    const bool is_rarer = spellings.uses[name] < spellings.uses[other->second];
    const auto [rare, usual] =
        is_rarer ? std::pair(name, other->second) : std::pair(other->second, name);
    fail<DataError>(
        "{}: the label '{}' is '{}' elsewhere; spell them alike, or list both in --classes",
        place(spellings.first_with(rare)), spellings.names[rare], spellings.names[usual]);
  }
}

bool is_fraction(const std::optional<double>& number) {
  return number && std::floor(*number) != *number;
}

bool is_class_number(const std::optional<double>& number) {
  return number && !is_fraction(number) && *number >= 0 && *number < most_numbered_classes;
}

/// Whether it is whole, and small enough that a double holds it exactly.
bool is_whole_number(const std::optional<double>& number) {
  return number && !is_fraction(number) && std::abs(*number) < 1e15;
}

bool marks_no_label(const std::string& text, const OpenOptions& options) {
  if (std::ranges::count(options.classes, text) > 0) return false;
  if (text.empty() || std::ranges::count(options.table.missing, text) > 0) return true;
  return options.table.usual_missing.value_or(true) && is_missing(text);
}

void refuse_missing(const Spellings& spellings, const OpenOptions& options, LabelPlace place) {
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    const std::string& text = spellings.names[name];
    if (marks_no_label(text, options)) {
      fail<DataError>("{}: the label is missing{}", place(spellings.first_with(name)),
                      text.empty() ? "" : fmt::format(" ('{}')", text));
    }
    if (std::ranges::any_of(text, [](unsigned char unit) { return unit < ' '; })) {
      fail<DataError>("{}: expected one class number or name, got text with a control character",
                      place(spellings.first_with(name)));
    }
  }
}

/// Whether most labels are numbers. A word among them is a slip if they are to be quantities, have
/// fractions, or it comes only once.
bool check_numbers(const Spellings& spellings, const NumberColumn& column, bool are_quantities,
                   LabelPlace place) {
  std::size_t numbers = 0;
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    if (column.values[name]) numbers += spellings.uses[name];
  }
  if (!are_quantities && 2 * numbers <= spellings.numbers.size()) return false;
  if (const std::optional<std::size_t> name = column.ambiguous) {
    fail<DataError>(
        "{}: '{}' could have a fraction or thousands; write it without the mark, or "
        "with another digit after it",
        place(spellings.first_with(*name)), spellings.names[*name]);
  }
  const bool allows_words = !are_quantities && std::ranges::none_of(column.values, is_fraction);
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    const std::optional<double>& value = column.values[name];
    if (value ? std::abs(*value) <= std::numeric_limits<float>::max()
              : allows_words && spellings.uses[name] > 1) {
      continue;
    }
    fail<DataError>("{}: expected a number, {}, got {}", place(spellings.first_with(name)),
                    are_quantities ? "for a regression" : "as most labels are",
                    quoted_cell(spellings.names[name]));
  }
  return numbers == spellings.numbers.size();
}

/// Two labels of one value, such as "007" and "7", of which one is spelt as only a code would be.
std::optional<std::pair<std::size_t, std::size_t>> find_codes_of_one_value(
    const Spellings& spellings, const NumberColumn& column) {
  const auto is_code = [&](std::size_t name) {
    const std::string& text = spellings.names[name];
    const bool has_leading_zero =
        text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
    return has_leading_zero || text.find_first_of("eE") != std::string::npos;
  };
  std::map<std::optional<double>, std::size_t> seen;
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    const auto [other, is_new] = seen.emplace(column.values[name], name);
    if (!is_new && (is_code(name) || is_code(other->second))) return std::pair(name, other->second);
  }
  return std::nullopt;
}

/// For whole numbers that are not all class numbers. Only -1 and 1, or codes that are all large,
/// are plainly names.
void refuse_odd_numbers(const Spellings& spellings, const NumberColumn& column, LabelPlace place) {
  const auto& values = column.values;
  const auto is_sign = [](const auto& value) { return std::abs(*value) == 1; };
  const auto is_large = [](const auto& value) { return *value >= most_numbered_classes; };
  if (values.size() == 2 && std::ranges::all_of(values, is_sign)) return;
  if (std::ranges::all_of(values, is_large)) return;
  const std::size_t odd = std::ranges::find_if_not(values, is_class_number) - values.begin();
  fail<DataError>(
      "{}: the label {} is no class number, as those go from 0 to 65,535; remove such examples, or "
      "give --task classes for a class of each different number, --task regression for "
      "quantities, or --task none for no labels",
      place(spellings.first_with(odd)), spellings.names[odd]);
}

/// Refuses labels that are mostly different and many or long, since classes repeat and are short.
void refuse_free_text(const Spellings& spellings, LabelPlace place) {
  constexpr std::size_t most_unrepeated_classes = 20;
  const std::size_t different = spellings.names.size();
  if (2 * different <= spellings.numbers.size()) return;
  const auto is_sentence = [](const std::string& name) {
    return std::ranges::count(name, ' ') > 2;
  };
  const std::size_t sentences = std::ranges::count_if(spellings.names, is_sentence);
  if (different <= most_unrepeated_classes && 2 * sentences <= different) return;
  fail<DataError>(
      "{}: there are {} different labels for {} examples, such as {}, so they may be free text or "
      "ids; give --task classes if each is a class, or --task none for no labels",
      place(0), different, spellings.numbers.size(),
      quoted_cell(spellings.names[spellings.numbers[0]]));
}

void refuse_tags(const Spellings& spellings, const NumberColumn& column, LabelPlace place) {
  if (std::ranges::count(column.values, std::optional<double>()) == 0) return;
  const std::optional<std::size_t> name = find_several_tags(spellings.names);
  if (!name) return;
  fail<DataError>(
      "{}: the label {} looks like several tags; give --task tags for a list of images that has "
      "those, --task classes if each different text is one class, or --task none for no labels",
      place(spellings.first_with(*name)), quoted_cell(spellings.names[*name]));
}

Labels as_quantities(const Spellings& spellings, const NumberColumn& column) {
  std::vector<float> values;
  values.reserve(spellings.numbers.size());
  for (const std::int64_t name : spellings.numbers) values.push_back(*column.values[name]);
  return {as_vector(std::move(values))};
}

Labels as_numbers(Spellings spellings, const NumberColumn& column, const OpenOptions& options,
                  LabelPlace place) {
  for (std::int64_t& number : spellings.numbers) number = std::llround(*column.values[number]);
  return labels_from_numbers(std::move(spellings.numbers), options, place);
}

Labels as_names(Spellings spellings, const std::vector<std::string>& classes, LabelPlace place) {
  return labels_from_names(std::move(spellings.numbers), spellings.names, classes, place);
}

/// Whether whole numbers go by their values among these classes, and not by their spellings.
bool suit_numbers(const std::vector<std::string>& classes) {
  const auto is_plain_number = [](const std::string& name) {
    const std::optional<double> number = parse_cell_number(name);
    return is_whole_number(number) && name == std::to_string(std::llround(*number));
  };
  return !has_misplaced_number(classes) || std::ranges::all_of(classes, is_plain_number);
}

/// Reads labels by their own look, where the options give neither classes nor a task.
Labels as_found(Spellings spellings, const NumberColumn& column, const OpenOptions& options,
                LabelPlace place) {
  refuse_tags(spellings, column, place);
  if (check_numbers(spellings, column, false, place)) {
    if (std::ranges::any_of(column.values, is_fraction)) return as_quantities(spellings, column);
    if (std::ranges::all_of(column.values, is_class_number)) {
      const auto codes = find_codes_of_one_value(spellings, column);
      if (!codes) return as_numbers(std::move(spellings), column, options, place);
      fail<DataError>(
          "{}: the labels '{}' and '{}' are one number; spell them alike, or give --task classes "
          "to keep them apart",
          place(spellings.first_with(codes->first)), spellings.names[codes->first],
          spellings.names[codes->second]);
    }
    refuse_odd_numbers(spellings, column, place);
  }
  refuse_slips(spellings, place);
  refuse_free_text(spellings, place);
  return as_names(std::move(spellings), {}, place);
}

}  // namespace

Labels labels_from_texts(const Strings& texts, const OpenOptions& options, LabelPlace place,
                         char separator) {
  Spellings spellings = find_spellings(texts);
  refuse_missing(spellings, options, place);
  NumberColumn column = parse_number_column(spellings.names, separator);
  if (const std::optional<char> mark = options.table.decimal_mark) {
    column = {};
    for (const std::string& name : spellings.names) {
      column.values.push_back(parse_cell_number(name, *mark));
    }
  }
  if (options.table.task == TableTask::regression) {
    check_numbers(spellings, column, true, place);
    return as_quantities(spellings, column);
  }
  const bool are_whole = std::ranges::all_of(column.values, is_whole_number);
  if (are_whole && options.first_label) {
    return as_numbers(std::move(spellings), column, options, place);
  }
  if (!options.classes.empty()) {
    if (are_whole && suit_numbers(options.classes)) {
      return as_numbers(std::move(spellings), column, options, place);
    }
    return as_names(std::move(spellings), options.classes, place);
  }
  if (options.table.task != TableTask::classes) {
    return as_found(std::move(spellings), column, options, place);
  }
  if (are_whole && !find_codes_of_one_value(spellings, column)) {
    return as_numbers(std::move(spellings), column, options, place);
  }
  refuse_slips(spellings, place);
  return as_names(std::move(spellings), {}, place);
}

Labels naming_target(std::string_view target, FunctionRef<Labels()> read) {
  try {
    return read();
  } catch (const DataError& error) {
    fail<DataError>("{} (the target is {}; --target names another)", error.what(), target);
  }
}

}  // namespace headrace::detail
