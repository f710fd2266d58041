#include "src/base/text/sizes.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "headrace/sizes.h"
#include "src/base/core/fail.h"

namespace headrace {

std::size_t parse_size(std::string_view option, std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  std::string unit(text.substr(number.size()));
  for (char& letter : unit) letter = std::toupper(static_cast<unsigned char>(letter));
  double bytes = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), bytes);
  if (const std::size_t power = std::string_view("KMGT").find(unit[0]);
      power != std::string::npos) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.substr(1) == "IB" ? 2 : 1);
  }
  const bool is_number = error == std::errc() && end == number.end();
  if (!is_number || !(unit.empty() || unit == "B") || bytes >= 0x1p60) {
    detail::fail<UsageError>("{}: expected a size such as 64M or 2G, got '{}'", option, text);
  }
  return static_cast<std::size_t>(std::ceil(bytes));
}

namespace detail {

std::string size_text(std::size_t bytes) {
  static constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, units[unit]);
}

}  // namespace detail
}  // namespace headrace
