#include "datasets/archive/braces.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_expansions = 100'000;

std::optional<std::uint32_t> range_end(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// What the text between two braces stands for; at most one more than the limit.
std::vector<std::string> choices_in(std::string_view group) {
  std::vector<std::string> choices;
  if (group.find(',') != std::string_view::npos) {
    choices.emplace_back();
    for (const char letter : group) {
      if (letter == ',') {
        choices.emplace_back();
      } else {
        choices.back() += letter;
      }
    }
    return choices;
  }
  const std::size_t dots = std::min(group.find(".."), group.size());
  const std::string_view from = group.substr(0, dots);
  const std::string_view to = group.substr(std::min(dots + 2, group.size()));
  const auto first = range_end(from);
  const auto last = range_end(to);
  if (!first || !last) return {fmt::format("{{{}}}", group)};
  const bool is_upward = *first <= *last;
  const auto is_padded = [](std::string_view end) { return end.size() > 1 && end[0] == '0'; };
  const std::size_t width = is_padded(from) || is_padded(to) ? std::max(from.size(), to.size()) : 1;
  for (std::uint32_t number = *first; choices.size() <= most_expansions;) {
    choices.push_back(fmt::format("{:0{}}", number, width));
    if (number == *last) break;
    number = is_upward ? number + 1 : number - 1;
  }
  return choices;
}

}  // namespace

std::vector<std::string> expand_braces(const std::string& pattern, const std::string& name) {
  std::vector<std::string> names = {""};
  // What follows every name so far.
  std::string shared;
  std::string_view rest = pattern;
  while (true) {
    const std::size_t open = rest.find('{');
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) break;
    const std::vector<std::string> choices = choices_in(rest.substr(open + 1, close - open - 1));
    shared += rest.substr(0, open);
    rest.remove_prefix(close + 1);
    if (choices.size() == 1) {
      shared += choices[0];
      continue;
    }
    if (names.size() * choices.size() > most_expansions) {
      fail<UsageError>("{}: a pattern may stand for up to 100,000 shards", name);
    }
    std::vector<std::string> longer;
    for (const std::string& start : names) {
      for (const std::string& choice : choices) {
        longer.push_back(fmt::format("{}{}{}", start, shared, choice));
      }
    }
    names = std::move(longer);
    shared.clear();
  }
  for (std::string& start : names) start.append(shared).append(rest);
  return names;
}

}  // namespace headrace::detail
