#include "src/base/core/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace headrace::detail {
namespace {

bool same_letter(unsigned char left, unsigned char right) {
  return std::tolower(left) == std::tolower(right);
}

/// The cost of editing `typed` into `known`. Inserting is cheapest, because people shorten names:
/// "random_crop" is nearer to "random_fixed_size_crop" than to "random_flip".
std::size_t edit_cost(std::string_view typed, std::string_view known) {
  constexpr std::size_t change = 4;
  std::vector<std::size_t> costs(known.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : typed) {
    std::size_t diagonal = std::exchange(costs[0], costs[0] + change);
    for (std::size_t i = 1; i < costs.size(); ++i) {
      const std::size_t replaced = diagonal + (same_letter(letter, known[i - 1]) ? 0 : change);
      diagonal = std::exchange(costs[i], std::min({replaced, costs[i] + change, costs[i - 1] + 1}));
    }
  }
  return costs.back();
}

/// Whether `known` has the two words of `name` at its ends.
bool has_both_words(std::string_view name, std::string_view known) {
  const std::size_t gap = name.find('_');
  return gap != std::string_view::npos && known.starts_with(name.substr(0, gap + 1)) &&
         known.ends_with(name.substr(gap));
}

}  // namespace

std::string list_text(std::span<const std::string_view> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
    text += names[i];
  }
  return text;
}

std::string unknown_name(std::string_view kind, std::string_view name,
                         std::span<const std::string_view> known) {
  if (known.empty()) return fmt::format("unknown {} '{}'; there are none", kind, name);
  const auto cost = [&](std::string_view candidate) { return edit_cost(name, candidate); };
  const std::string_view nearest = *std::ranges::min_element(known, {}, cost);
  if (cost(nearest) <= name.size()) {
    // The nearest is merely the shortest of those that only have more words.
    std::string guesses = fmt::format("'{}'", nearest);
    for (const std::string_view other : known) {
      if (other != nearest && has_both_words(name, other))
        guesses += fmt::format(" or '{}'", other);
    }
    return fmt::format("unknown {} '{}'; did you mean {}?", kind, name, guesses);
  }
  return fmt::format("unknown {} '{}'; the nearest is '{}', out of {}", kind, name, nearest,
                     list_text(known));
}

}  // namespace headrace::detail
