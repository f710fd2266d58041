#include "datasets/common/labels.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

using ClassNames = std::vector<std::string>;

/// 10 for "class_10" and 1 for "001.Bird". Nothing if it is too large to be a class's number.
std::optional<std::int64_t> number_in_name(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_of("0123456789"), name.size()));
  std::int64_t number = 0;
  const bool is_read = std::from_chars(name.begin(), name.end(), number).ec == std::errc();
  return is_read && number < most_numbered_classes ? std::optional(number) : std::nullopt;
}

/// Makes each number its distance from `first`, which must be less than `count`.
void count_from(std::int64_t first, std::size_t count, std::vector<std::int64_t>& numbers,
                LabelPlace place) {
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const std::uint64_t distance = static_cast<std::uint64_t>(numbers[index]) - first;
    if (distance >= count) {
      fail<DataError>("{}: the label {} is not among the {} classes{}", place(index),
                      numbers[index], count, first == 0 ? "" : fmt::format(" from {}", first));
    }
    numbers[index] = static_cast<std::int64_t>(distance);
  }
}

/// Each different number is a class, in numerical order.
Labels labels_from_codes(std::vector<std::int64_t> numbers, const ClassNames& classes,
                         LabelPlace place) {
  std::map<std::int64_t, std::int64_t> label_of;
  for (const std::int64_t number : numbers) label_of.try_emplace(number);
  ClassNames names;
  for (auto& [number, label] : label_of) {
    label = std::ssize(names);
    names.push_back(std::to_string(number));
  }
  for (std::int64_t& number : numbers) number = label_of[number];
  return labels_from_names(std::move(numbers), names, classes, place);
}

Labels labels_in_classes(std::vector<std::int64_t> numbers, const OpenOptions& options,
                         LabelPlace place) {
  const ClassNames& classes = options.classes;
  const auto is_number = [](const std::string& name) {
    return parse_cell_number(name).has_value();
  };
  const bool are_called_by_number = !options.first_label && std::ranges::all_of(classes, is_number);
  if (are_called_by_number && has_misplaced_number(classes)) {
    return labels_from_codes(std::move(numbers), classes, place);
  }
  const std::int64_t first = numbers.empty() ? 0 : first_label_of(options, place(0));
  count_from(first, classes.size(), numbers, place);
  return {as_vector(std::move(numbers)), classes,
          are_called_by_number ? std::nullopt : std::optional(first)};
}

}  // namespace

bool are_numbers(const ClassNames& classes) {
  for (std::size_t label = 0; label < classes.size(); ++label) {
    if (classes[label] != std::to_string(label)) return false;
  }
  return true;
}

bool has_misplaced_number(const ClassNames& classes) {
  for (std::size_t label = 0; label < classes.size(); ++label) {
    const std::optional<double> number = parse_cell_number(classes[label]);
    if (number && *number != static_cast<double>(label)) return true;
  }
  return false;
}

std::int64_t first_label_of(const OpenOptions& options, std::string_view place) {
  const ClassNames& classes = options.classes;
  if (options.first_label) return *options.first_label;
  // Names in any other order than their bytes' were put in it on purpose.
  if (!std::ranges::is_sorted(classes)) return 0;
  const auto has_number = [](const std::string& name) { return number_in_name(name).has_value(); };
  if (!std::ranges::all_of(classes, has_number)) return 0;
  for (std::int64_t label = 0; label < std::ssize(classes); ++label) {
    if (number_in_name(classes[label]) == label) continue;
    fail<DataError>(
        "{}: the labels are bare numbers, and counting the classes from 0 would take {} for '{}'; "
        "label by name, or give the classes in the numbers' order with --classes, and the first "
        "one's number with --first-label",
        place, label, classes[label]);
  }
  return 0;
}

Labels labels_from_numbers(std::vector<std::int64_t> numbers, const OpenOptions& options,
                           LabelPlace place) {
  if (!options.classes.empty()) return labels_in_classes(std::move(numbers), options, place);
  if (numbers.empty()) return {as_vector(std::move(numbers))};
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  if (!options.first_label && (lowest < 0 || highest >= most_numbered_classes)) {
    if (options.table.task != TableTask::classes) return {as_vector(std::move(numbers))};
    return labels_from_codes(std::move(numbers), {}, place);
  }
  const std::int64_t first = options.first_label.value_or(0);
  count_from(first, most_numbered_classes, numbers, place);
  ClassNames classes;
  const std::int64_t last = std::ranges::max(numbers);
  for (std::int64_t label = 0; label <= last; ++label) {
    classes.push_back(std::to_string(first + label));
  }
  return {as_vector(std::move(numbers)), std::move(classes)};
}

Labels labels_from_names(std::vector<std::int64_t> numbers, const ClassNames& names,
                         const ClassNames& classes, LabelPlace place) {
  count_from(0, names.size(), numbers, place);
  Labels labels{as_vector(std::move(numbers)), names};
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

}  // namespace headrace::detail
