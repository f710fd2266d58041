#include "datasets/common/labels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

using ClassNames = std::vector<std::string>;

/// Numbers from here on are not taken for class numbers.
constexpr std::int64_t most_numbered_classes = 1 << 16;

template <typename T>
Tensor as_vector(std::vector<T> values) {
  const std::int64_t count = std::ssize(values);
  return {std::move(values), {count}};
}

/// The distinct texts in byte order, and for each example the number of its own.
struct Spellings {
  ClassNames names;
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
    fail<DataError>("{}: the label '{}' is '{}' elsewhere; spell them alike, or pass `classes`",
                    place(spellings.first_with(rare)), spellings.names[rare],
                    spellings.names[usual]);
  }
}

bool is_fraction(const std::optional<double>& number) {
  return number && std::floor(*number) != *number;
}

bool is_class_number(const std::optional<double>& number) {
  return number && !is_fraction(number) && *number >= 0 && *number < most_numbered_classes;
}

void refuse_missing(const Spellings& spellings, const ClassNames& classes, LabelPlace place) {
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    const std::string& text = spellings.names[name];
    if (is_missing(text) && std::ranges::count(classes, text) == 0) {
      fail<DataError>("{}: the label is missing{}", place(spellings.first_with(name)),
                      text.empty() ? "" : fmt::format(" ('{}')", text));
    }
    if (std::ranges::any_of(text, [](unsigned char unit) { return unit < ' '; })) {
      fail<DataError>("{}: expected one class number or name, got text with a control character",
                      place(spellings.first_with(name)));
    }
  }
}

/// Where most labels are numbers, a word is a slip if they have fractions or it comes only once.
/// Returns whether all are numbers.
bool check_numbers(const Spellings& spellings, const NumberColumn& column, LabelPlace place) {
  std::size_t numbers = 0;
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    if (column.values[name]) numbers += spellings.uses[name];
  }
  if (2 * numbers <= spellings.numbers.size()) return false;
  if (const std::optional<std::size_t> name = column.ambiguous) {
    fail<DataError>(
        "{}: '{}' could have a fraction or thousands; write it without the mark, or "
        "with another digit after it",
        place(spellings.first_with(*name)), spellings.names[*name]);
  }
  const bool has_fractions = std::ranges::any_of(column.values, is_fraction);
  for (std::size_t name = 0; name < spellings.names.size(); ++name) {
    const std::optional<double>& value = column.values[name];
    const bool is_slip =
        value ? std::abs(*value) > std::numeric_limits<float>::max() : spellings.uses[name] == 1;
    if (!is_slip && (value || !has_fractions)) continue;
    fail<DataError>("{}: expected a number, as most labels are, got '{}'",
                    place(spellings.first_with(name)), spellings.names[name]);
  }
  return numbers == spellings.numbers.size();
}

/// Classes that are called "3" and "7" are matched by name, unlike those that count from "0".
bool has_misplaced_number(const ClassNames& classes) {
  for (std::size_t label = 0; label < classes.size(); ++label) {
    const std::optional<double> number = parse_cell_number(classes[label]);
    if (number && *number != static_cast<double>(label)) return true;
  }
  return false;
}

}  // namespace

bool are_numbers(const ClassNames& classes) {
  for (std::size_t label = 0; label < classes.size(); ++label) {
    if (classes[label] != std::to_string(label)) return false;
  }
  return true;
}

Labels labels_from_numbers(std::vector<std::int64_t> numbers, ClassNames classes,
                           LabelPlace place) {
  const std::int64_t limit = classes.empty() ? most_numbered_classes : std::ssize(classes);
  const auto is_outside = [&](std::int64_t number) { return number < 0 || number >= limit; };
  const auto outside = std::ranges::find_if(numbers, is_outside);
  if (outside != numbers.end() && !classes.empty()) {
    fail<DataError>("{}: the label {} is not among the {} classes",
                    place(outside - numbers.begin()), *outside, classes.size());
  }
  if (outside == numbers.end() && !numbers.empty()) {
    const std::int64_t highest = std::ranges::max(numbers);
    while (std::ssize(classes) <= highest) classes.push_back(std::to_string(classes.size()));
  }
  return {as_vector(std::move(numbers)), std::move(classes)};
}

Labels labels_from_names(std::vector<std::int64_t> numbers, const ClassNames& names,
                         const ClassNames& classes, LabelPlace place) {
  Labels labels = labels_from_numbers(std::move(numbers), names, place);
  if (classes.empty()) return labels;
  std::map<std::string, std::int64_t> wanted;
  for (const std::string& name : classes) {
    const bool is_new = wanted.emplace(composed(name), std::ssize(wanted)).second;
    if (!is_new) fail<UsageError>("classes: '{}' is given twice", name);
  }
  std::vector<std::int64_t> renumbered;
  for (const std::string& name : names) {
    const auto found = wanted.find(composed(name));
    renumbered.push_back(found == wanted.end() ? -1 : found->second);
  }
  const auto values = labels.values.values<std::int64_t>();
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (renumbered[values[index]] < 0) {
      const std::vector<std::string_view> known(classes.begin(), classes.end());
      fail<DataError>("{}: {}", place(index), unknown_name("class", names[values[index]], known));
    }
    values[index] = renumbered[values[index]];
  }
  return {labels.values, classes};
}

Labels labels_from_texts(const Strings& texts, const ClassNames& classes, LabelPlace place,
                         char separator) {
  Spellings spellings = find_spellings(texts);
  refuse_missing(spellings, classes, place);
  const NumberColumn column = parse_number_column(spellings.names, separator);
  const auto& parsed = column.values;
  if (classes.empty() && check_numbers(spellings, column, place) &&
      std::ranges::any_of(parsed, is_fraction)) {
    std::vector<float> values;
    values.reserve(texts.size());
    for (const std::int64_t name : spellings.numbers) values.push_back(*parsed[name]);
    return {as_vector(std::move(values))};
  }
  if (std::ranges::all_of(parsed, is_class_number) && !has_misplaced_number(classes)) {
    for (std::int64_t& number : spellings.numbers) number = std::llround(*parsed[number]);
    return labels_from_numbers(std::move(spellings.numbers), classes, place);
  }
  if (classes.empty()) refuse_slips(spellings, place);
  return labels_from_names(std::move(spellings.numbers), spellings.names, classes, place);
}

}  // namespace headrace::detail
