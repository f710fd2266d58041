#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/error.h"
#include "src/base/text/calls.h"

namespace headrace::detail {

/// Hands a call's arguments to the function that builds its object. That function asks for its
/// parameters in order, and each takes the argument of its name or else the next one by position.
/// A parameter without a fallback is required. Every mistake is a `UsageError` with its place.
class Arguments {
 public:
  /// Both must outlive this object.
  Arguments(const CallText& text, const Call& call);

  double number(std::string_view name, std::optional<double> fallback = {});
  int integer(std::string_view name, std::optional<int> fallback = {});

  /// An integer that is not negative.
  std::size_t count(std::string_view name, std::optional<int> fallback = {});

  /// One number, or a list of at least one. An empty fallback is none.
  std::vector<double> numbers(std::string_view name, std::vector<double> fallback = {});

  /// One whole number, or a list of them.
  std::vector<int> integers(std::string_view name);

  /// `true` or `false`.
  bool flag(std::string_view name, bool fallback);

  std::string word(std::string_view name);

  /// One word or a list of them; none by default.
  std::vector<std::string> words(std::string_view name);

  /// A list of lists, where a plain list stands for the only one; none by default. Among words, a
  /// number stands for its shortest text.
  std::vector<std::vector<double>> number_lists(std::string_view name);
  std::vector<std::vector<std::string>> word_lists(std::string_view name);

  /// The value of `Enum` whose number is the word's index in `choices`.
  template <typename Enum>
  Enum choice(std::string_view name, std::span<const std::string_view> choices,
              std::optional<Enum> fallback = {}) {
    const Value* value = take(name, !fallback);
    return value ? static_cast<Enum>(index_in(choices, name, *value)) : fallback.value_or(Enum{});
  }

  /// Returns `build(text, calls)` for an argument that is calls joined by "|", or `[]` for none.
  /// The errors of `build` must have their own places.
  template <typename Build>
  auto nested(std::string_view name, const Build& build) {
    const std::vector<Call> calls = take_calls(name);
    placed_error_ = true;
    auto object = build(text_, calls);
    placed_error_ = false;
    return object;
  }

  /// Whether there is an argument for the next parameter. If there is none, the parameter counts as
  /// asked for.
  bool gives(std::string_view name, bool required);

  /// Whether an argument without a name is still to be taken.
  bool has_more_by_position() const;

  /// For telling overloads apart: whether an argument has this name, and how many numbers without
  /// one come first.
  bool names(std::string_view name) const;
  std::size_t count_leading_numbers() const;

  /// Returns `build(*this)`. Arguments that it did not ask for are an error, and a `UsageError`
  /// from the object's own constructor gets the call's place.
  template <typename Build>
  auto build(const Build& build) {
    try {
      auto object = build(*this);
      check_complete();
      return object;
    } catch (const UsageError& error) {
      if (placed_error_) throw;
      check_complete();  // A misspelt name explains a bad value better than the value does.
      fail_at(call_.place, error.what());
    }
  }

 private:
  const Value* take(std::string_view name, bool required);
  std::span<const Value> take_lists(std::string_view name);
  std::vector<Call> take_calls(std::string_view name);
  int integer_in(std::string_view name, const Value& value);
  std::size_t index_in(std::span<const std::string_view> choices, std::string_view name,
                       const Value& value);
  void check_complete();
  [[noreturn]] void wrong_kind(std::string_view name, const Value& value, std::string_view wanted);
  [[noreturn]] void fail_at(std::size_t place, std::string_view problem);

  const CallText& text_;
  const Call& call_;
  std::size_t next_position_ = 0;
  std::vector<std::string_view> asked_;
  std::optional<std::string_view> missing_;
  bool placed_error_ = false;
};

/// One name that text may call, and the function that builds its object.
template <typename Object>
struct Builder {
  std::string_view name;
  Object (*build)(Arguments& arguments);
};

/// Throws the `UsageError` for a call to none of the `known` things of this `kind`.
[[noreturn]] void fail_unknown_call(const CallText& text, const Call& call, std::string_view kind,
                                    std::span<const std::string_view> known);

/// Builds the object that `call` asks for; `kind` says what it is in errors, such as "transformer".
template <typename Object>
Object build_call(const CallText& text, const Call& call, std::string_view kind,
                  std::span<const Builder<Object>> builders) {
  std::vector<std::string_view> known;
  for (const Builder<Object>& builder : builders) {
    if (builder.name == call.name) return Arguments(text, call).build(builder.build);
    known.push_back(builder.name);
  }
  fail_unknown_call(text, call, kind, known);
}

}  // namespace headrace::detail
