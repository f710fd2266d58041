#include "src/base/text/arguments.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "src/base/core/named.h"

namespace headrace::detail {

Arguments::Arguments(const CallText& text, const Call& call) : text_(text), call_(call) {
  bool named = false;
  for (const Argument& argument : call.arguments) {
    if (argument.name.empty() && named) {
      fail_at(argument.place, "an argument without a name cannot follow one with a name");
    }
    named = !argument.name.empty();
    if (named && find_named(call.arguments, argument.name) != &argument) {
      fail_at(argument.place, fmt::format("'{}' is given twice", argument.name));
    }
  }
}

double Arguments::number(std::string_view name, std::optional<double> fallback) {
  const Value* value = take(name, !fallback);
  if (value == nullptr) return fallback.value_or(0);
  if (value->kind != Value::Kind::number) wrong_kind(name, *value, "a number");
  return value->number;
}

int Arguments::integer(std::string_view name, std::optional<int> fallback) {
  const Value* value = take(name, !fallback);
  return value != nullptr ? integer_in(name, *value) : fallback.value_or(0);
}

int Arguments::integer_in(std::string_view name, const Value& value) {
  if (value.kind != Value::Kind::number || value.number != std::trunc(value.number)) {
    wrong_kind(name, value, "a whole number");
  }
  if (std::abs(value.number) > std::numeric_limits<int>::max()) {
    wrong_kind(name, value, "a smaller number");
  }
  return static_cast<int>(value.number);
}

std::vector<int> Arguments::integers(std::string_view name) {
  const Value* value = take(name, true);
  if (value == nullptr) return {};
  const bool is_list = value->kind == Value::Kind::list;
  std::vector<int> integers;
  for (const Value& item : is_list ? std::span(value->items) : std::span(value, 1)) {
    integers.push_back(integer_in(name, item));
  }
  return integers;
}

std::size_t Arguments::count(std::string_view name, std::optional<int> fallback) {
  const int value = integer(name, fallback);
  if (value < 0) fail<UsageError>("{}: '{}' cannot be negative, got {}", call_.name, name, value);
  return value;
}

std::vector<double> Arguments::numbers(std::string_view name, std::vector<double> fallback) {
  const Value* value = take(name, fallback.empty());
  if (value == nullptr) return fallback;
  const bool is_list = value->kind == Value::Kind::list && !value->items.empty();
  std::vector<double> numbers;
  for (const Value& item : is_list ? std::span(value->items) : std::span(value, 1)) {
    if (item.kind != Value::Kind::number) wrong_kind(name, item, "a number or a list of numbers");
    numbers.push_back(item.number);
  }
  return numbers;
}

bool Arguments::flag(std::string_view name, bool fallback) {
  static constexpr std::array<std::string_view, 2> choices = {"false", "true"};
  return choice<bool>(name, choices, fallback);
}

std::string Arguments::word(std::string_view name) {
  const Value* value = take(name, true);
  if (value == nullptr) return {};
  if (value->kind != Value::Kind::word) wrong_kind(name, *value, "a name");
  return value->word;
}

std::vector<std::string> Arguments::words(std::string_view name) {
  const Value* value = take(name, false);
  if (value == nullptr) return {};
  const bool is_list = value->kind == Value::Kind::list;
  std::vector<std::string> words;
  for (const Value& item : is_list ? std::span(value->items) : std::span(value, 1)) {
    if (item.kind != Value::Kind::word) wrong_kind(name, item, "a name or a list of names");
    words.push_back(item.word);
  }
  return words;
}

std::span<const Value> Arguments::take_lists(std::string_view name) {
  const Value* value = take(name, false);
  if (value == nullptr) return {};
  const auto is_list = [](const Value& item) { return item.kind == Value::Kind::list; };
  if (!is_list(*value)) wrong_kind(name, *value, "a list, or a list of lists");
  const bool is_nested = !value->items.empty() && std::ranges::all_of(value->items, is_list);
  return is_nested ? std::span(value->items) : std::span(value, 1);
}

std::vector<std::vector<double>> Arguments::number_lists(std::string_view name) {
  std::vector<std::vector<double>> lists;
  for (const Value& list : take_lists(name)) {
    lists.emplace_back();
    for (const Value& item : list.items) {
      if (item.kind != Value::Kind::number) wrong_kind(name, item, "a list of numbers");
      lists.back().push_back(item.number);
    }
  }
  return lists;
}

std::vector<std::vector<std::string>> Arguments::word_lists(std::string_view name) {
  std::vector<std::vector<std::string>> lists;
  for (const Value& list : take_lists(name)) {
    lists.emplace_back();
    for (const Value& item : list.items) {
      const bool is_word = item.kind == Value::Kind::word;
      if (!is_word && item.kind != Value::Kind::number) wrong_kind(name, item, "a list of words");
      lists.back().push_back(is_word ? item.word : fmt::format("{}", item.number));
    }
  }
  return lists;
}

std::vector<Call> Arguments::take_calls(std::string_view name) {
  const Value* value = take(name, true);
  if (value == nullptr || (value->kind == Value::Kind::list && value->items.empty())) return {};
  if (value->kind == Value::Kind::word) return {Call{.name = value->word, .place = value->place}};
  if (value->kind != Value::Kind::calls) {
    wrong_kind(name, *value, fmt::format("a {}, or [] for an empty one", text_.subject));
  }
  return value->calls;
}

bool Arguments::gives(std::string_view name, bool required) {
  if (has_more_by_position() || names(name)) return true;
  take(name, required);
  return false;
}

bool Arguments::has_more_by_position() const {
  return next_position_ < call_.arguments.size() && call_.arguments[next_position_].name.empty();
}

bool Arguments::names(std::string_view name) const {
  return find_named(call_.arguments, name) != nullptr;
}

std::size_t Arguments::count_leading_numbers() const {
  const auto is_bare_number = [](const Argument& argument) {
    return argument.name.empty() && argument.value.kind == Value::Kind::number;
  };
  return std::ranges::find_if_not(call_.arguments, is_bare_number) - call_.arguments.begin();
}

const Value* Arguments::take(std::string_view name, bool required) {
  if (asked_.empty() || asked_.back() != name) asked_.push_back(name);
  const Argument* named = find_named(call_.arguments, name);
  if (has_more_by_position()) {
    if (named != nullptr) fail_at(named->place, fmt::format("'{}' is given twice", name));
    return &call_.arguments[next_position_++].value;
  }
  // Reported by `check_complete`, when it is known whether another name is a misspelling of it.
  if (named == nullptr && required && !missing_) missing_ = name;
  return named != nullptr ? &named->value : nullptr;
}

std::size_t Arguments::index_in(std::span<const std::string_view> choices, std::string_view name,
                                const Value& value) {
  if (value.kind != Value::Kind::word) wrong_kind(name, value, "one of " + list_text(choices));
  const auto found = std::ranges::find(choices, value.word);
  if (found == choices.end()) fail_at(value.place, unknown_name(name, value.word, choices));
  return found - choices.begin();
}

void Arguments::check_complete() {
  for (const Argument& argument : std::span(call_.arguments).subspan(next_position_)) {
    if (argument.name.empty()) {
      const std::string taken = asked_.empty() ? "none" : list_text(asked_);
      fail_at(argument.place, fmt::format("too many arguments; {} takes {}", call_.name, taken));
    }
    if (std::ranges::find(asked_, argument.name) == asked_.end()) {
      fail_at(argument.place, call_.name + ": " + unknown_name("option", argument.name, asked_));
    }
  }
  if (missing_) fail_at(call_.place, fmt::format("{} needs '{}'", call_.name, *missing_));
}

void Arguments::wrong_kind(std::string_view name, const Value& value, std::string_view wanted) {
  fail_at(value.place, fmt::format("{}: '{}' must be {}", call_.name, name, wanted));
}

void Arguments::fail_at(std::size_t place, std::string_view problem) {
  placed_error_ = true;
  text_.fail_at(place, problem);
}

void fail_unknown_call(const CallText& text, const Call& call, std::string_view kind,
                       std::span<const std::string_view> known) {
  text.fail_at(call.place, unknown_name(kind, call.name, known));
}

}  // namespace headrace::detail
