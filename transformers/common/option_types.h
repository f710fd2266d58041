#pragma once

// How each C++ type that an option can have is read from text and printed.

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/dtype.h"
#include "headrace/pipeline.h"
#include "headrace/transformers.h"
#include "src/base/text/arguments.h"

namespace headrace::detail {

template <typename T>
struct OptionType {
  /// As in `OptionDescription::type`. scripts/write_transformers.py gives each a type in Python.
  std::string_view name;
  /// It is called only for an option that the text gives.
  std::function<T(Arguments& arguments, std::string_view option)> read;
  std::function<std::string(const T& value)> text;
  std::span<const std::string_view> choices{};
};

// The argument only chooses the overload.
OptionType<double> type_of(const double* /*value*/);
OptionType<int> type_of(const int* /*value*/);
OptionType<std::size_t> type_of(const std::size_t* /*value*/);
OptionType<bool> type_of(const bool* /*value*/);
OptionType<std::string> type_of(const std::string* /*value*/);
OptionType<DType> type_of(const DType* /*value*/);
OptionType<Resample> type_of(const Resample* /*value*/);
OptionType<SourceKind> type_of(const SourceKind* /*value*/);
OptionType<BoxFormat> type_of(const BoxFormat* /*value*/);
OptionType<Bounds> type_of(const Bounds* /*value*/);
OptionType<Jitter> type_of(const Jitter* /*value*/);
OptionType<std::vector<double>> type_of(const std::vector<double>* /*value*/);
OptionType<std::vector<int>> type_of(const std::vector<int>* /*value*/);
OptionType<std::vector<std::string>> type_of(const std::vector<std::string>* /*value*/);
OptionType<std::vector<std::vector<double>>> type_of(
    const std::vector<std::vector<double>>* /*value*/);
OptionType<std::vector<std::vector<std::string>>> type_of(
    const std::vector<std::vector<std::string>>* /*value*/);
OptionType<Pipeline> type_of(const Pipeline* /*value*/);

/// It takes all the arguments without a name that are left.
OptionType<std::vector<Pipeline>> type_of(const std::vector<Pipeline>* /*value*/);

/// Throws `UsageError` for a number that has no name.
std::string choice_text(std::span<const std::string_view> names, std::size_t number);

/// For an enumeration, whose values have the `names` in order. Those must outlive the result.
template <typename Enum>
OptionType<Enum> choice_of(std::span<const std::string_view> names,
                           std::string_view type = "choice") {
  return {type,
          [names](Arguments& arguments, std::string_view option) {
            return arguments.choice<Enum>(option, names);
          },
          [names](Enum value) { return choice_text(names, static_cast<std::size_t>(value)); },
          names};
}

/// As in "[0.5, 2]": always a list, and without fractions.
std::string number_list_text(const std::vector<double>& numbers);

/// Builds the transformers that the calls name. The registry defines it.
Pipeline build_pipeline(const CallText& text, std::span<const Call> calls);

}  // namespace headrace::detail
