#pragma once

// A transformer's options, each bound to the variable that holds it. Text is read into the table
// and printed from it, and the registry describes it to Python.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/registry.h"
#include "transformers/common/option_types.h"

namespace headrace::detail {

/// One row of a table. It refers to its variable, name and doc, and owns none of them.
class Option {
 public:
  /// A `std::optional` that is unset is left out of text, and is `None` in Python.
  template <typename Variable>
  Option(std::string_view name, Variable& variable, std::string_view doc = {})
      : Option(name, variable, type_of(held_by(&variable)), doc) {}

  /// For a type that `type_of` does not know, such as `choice_of<PadMode>(names)`.
  template <typename Variable, typename T>
  Option(std::string_view name, Variable& variable, const OptionType<T>& type, std::string_view doc)
      : name_(name),
        doc_(doc),
        type_(type.name),
        choices_(type.choices),
        read_([&variable, type, name](Arguments& given) { variable = type.read(given, name); }),
        text_([&variable, type] {
          const T* value = held_by(&variable);
          return value != nullptr ? type.text(*value) : std::string();
        }) {}

  /// It must be given, and is printed without its name. Such options come first.
  Option required() const { return placed(Place::required); }

  /// It is printed without its name, and so must follow the required options at once.
  Option leading() const { return placed(Place::leading); }

  /// Python takes it by position, though it is printed with its name.
  Option positional() const { return placed(Place::positional); }

  /// It is printed after the options without this mark, in the reverse of the table's order.
  Option printed_last() const { return placed(Place::last); }

  /// It is not printed if `is_implied`, as when the other options settle it.
  Option left_out_if(bool is_implied) const;

 private:
  enum class Place { required, leading, positional, named, last };

  friend void read_options(const std::vector<Option>& table, Arguments& arguments);
  friend std::string options_text(std::string_view name, const std::vector<Option>& table,
                                  const std::vector<Option>& defaults);
  friend std::vector<OptionDescription> describe_options(const std::vector<Option>& defaults);

  template <typename T>
  static const T* held_by(const T* variable) {
    return variable;
  }

  template <typename T>
  static const T* held_by(const std::optional<T>* variable) {
    return variable->has_value() ? &**variable : nullptr;
  }

  Option placed(Place place) const;

  std::string_view name_;
  std::string_view doc_;
  std::string_view type_;
  std::span<const std::string_view> choices_;
  std::function<void(Arguments&)> read_;
  /// Empty for a variable that is unset.
  std::function<std::string()> text_;
  Place place_ = Place::named;
  bool is_left_out_ = false;
};

/// In the order in which text gives them by position. Saved states compare what is printed, so a
/// new option goes at the end, and a released one keeps its place and its marks.
using OptionTable = std::vector<Option>;

OptionTable joined(OptionTable first, const OptionTable& second);

/// Overwrites the variables that `arguments` give.
void read_options(const OptionTable& table, Arguments& arguments);

/// A call to `name`, without the options that have the value of their namesake in `defaults`.
std::string options_text(std::string_view name, const OptionTable& table,
                         const OptionTable& defaults);

std::vector<OptionDescription> describe_options(const OptionTable& defaults);

}  // namespace headrace::detail
