#include "transformers/common/option_types.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/kind_names.h"

namespace headrace::detail {
namespace {

constexpr std::array<std::string_view, 4> resample_names = {"nearest", "bilinear", "bicubic",
                                                            "lanczos"};

template <typename Item, typename ItemText>
std::string joined_text(const std::vector<Item>& items, const ItemText& item_text) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), item_text);
  return fmt::format("{}", fmt::join(texts, ", "));
}

/// One number stands alone, without brackets.
std::string numbers_text(const std::vector<double>& numbers) {
  const std::string text = joined_text(numbers, number_text);
  return numbers.size() == 1 ? text : "[" + text + "]";
}

Bounds bounds_of(std::string_view option, std::span<const double> numbers) {
  if (numbers.size() > 2) fail<UsageError>("'{}' must be a number or [low, high]", option);
  return {numbers.front(), numbers.back()};
}

std::string bounds_text(const Bounds& bounds) {
  return numbers_text({bounds.low, bounds.high});
}

std::string pipeline_text(const Pipeline& pipeline) {
  return pipeline.transformers().empty() ? "[]" : to_string(pipeline);
}

}  // namespace

OptionType<double> type_of(const double* /*value*/) {
  return {"number", [](Arguments& given, std::string_view option) { return given.number(option); },
          number_text};
}

OptionType<int> type_of(const int* /*value*/) {
  return {"whole number",
          [](Arguments& given, std::string_view option) { return given.integer(option); },
          [](int number) { return std::to_string(number); }};
}

OptionType<std::size_t> type_of(const std::size_t* /*value*/) {
  return {"count", [](Arguments& given, std::string_view option) { return given.count(option); },
          [](std::size_t count) { return std::to_string(count); }};
}

OptionType<bool> type_of(const bool* /*value*/) {
  return {"flag",
          [](Arguments& given, std::string_view option) { return given.flag(option, false); },
          [](bool flag) { return flag ? "true" : "false"; }};
}

OptionType<std::string> type_of(const std::string* /*value*/) {
  return {"name", &Arguments::word, word_text};
}

OptionType<DType> type_of(const DType* /*value*/) {
  return choice_of<DType>(dtype_names, "dtype");
}

OptionType<Resample> type_of(const Resample* /*value*/) {
  return choice_of<Resample>(resample_names, "filter");
}

OptionType<SourceKind> type_of(const SourceKind* /*value*/) {
  return choice_of<SourceKind>(kind_names, "kind");
}

OptionType<BoxFormat> type_of(const BoxFormat* /*value*/) {
  return choice_of<BoxFormat>(box_format_names, "box format");
}

OptionType<Bounds> type_of(const Bounds* /*value*/) {
  const auto read = [](Arguments& given, std::string_view option) {
    return bounds_of(option, given.numbers(option));
  };
  return {"bounds", read, bounds_text};
}

OptionType<Jitter> type_of(const Jitter* /*value*/) {
  const auto read = [](Arguments& given, std::string_view option) {
    const std::vector<double> numbers = given.numbers(option);
    return numbers.size() == 1 ? Jitter(numbers[0]) : Jitter(bounds_of(option, numbers));
  };
  const auto text = [](const Jitter& jitter) {
    const auto* bounds = std::get_if<Bounds>(&jitter);
    return bounds != nullptr ? bounds_text(*bounds) : number_text(std::get<double>(jitter));
  };
  return {"number or bounds", read, text};
}

OptionType<std::vector<double>> type_of(const std::vector<double>* /*value*/) {
  return {"numbers",
          [](Arguments& given, std::string_view option) { return given.numbers(option); },
          numbers_text};
}

OptionType<std::vector<int>> type_of(const std::vector<int>* /*value*/) {
  return {"whole numbers", &Arguments::integers,
          [](const auto& numbers) { return fmt::format("[{}]", fmt::join(numbers, ", ")); }};
}

OptionType<std::vector<std::string>> type_of(const std::vector<std::string>* /*value*/) {
  return {"names", &Arguments::words, words_text};
}

OptionType<std::vector<std::vector<double>>> type_of(
    const std::vector<std::vector<double>>* /*value*/) {
  return {"lists of numbers", &Arguments::number_lists,
          [](const auto& lists) { return "[" + joined_text(lists, number_list_text) + "]"; }};
}

OptionType<std::vector<std::vector<std::string>>> type_of(
    const std::vector<std::vector<std::string>>* /*value*/) {
  return {"lists of words", &Arguments::word_lists,
          [](const auto& lists) { return "[" + joined_text(lists, words_text) + "]"; }};
}

OptionType<Pipeline> type_of(const Pipeline* /*value*/) {
  const auto read = [](Arguments& given, std::string_view option) {
    return given.nested(option, build_pipeline);
  };
  return {"pipeline", read, pipeline_text};
}

OptionType<std::vector<Pipeline>> type_of(const std::vector<Pipeline>* /*value*/) {
  const auto read = [](Arguments& given, std::string_view option) {
    std::vector<Pipeline> pipelines;
    do {
      pipelines.push_back(given.nested(option, build_pipeline));
    } while (given.has_more_by_position());
    return pipelines;
  };
  return {"pipelines", read,
          [](const auto& pipelines) { return joined_text(pipelines, pipeline_text); }};
}

std::string choice_text(std::span<const std::string_view> names, std::size_t number) {
  if (number < names.size()) return std::string(names[number]);
  fail<UsageError>("expected one of {}, got the number {}", fmt::join(names, ", "), number);
}

std::string number_list_text(const std::vector<double>& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

}  // namespace headrace::detail
