#pragma once

// A function to declare each kind of flag. Values are read by `values.h`, because CLI11 would take
// "010" for octal and "-1" for a huge count.
//
// A flag whose name differs from the library's for the same option takes that name too, as in
// "--clip-norm,--max-gradient-norm". Its help is whole sentences.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/error.h"
#include "values.h"

namespace headrace::cli {

using Read = std::function<void(const std::string&)>;

/// The name that errors use for a flag that may have several.
inline std::string first_name(const std::string& flag) {
  return flag.substr(0, flag.find(','));
}

inline CLI::Option* add(CLI::App& command, const std::string& flag, const char* kind,
                        const Read& read, const std::string& help) {
  return command.add_option_function<std::string>(flag, read, help)
      ->type_name(kind)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <typename Text>
CLI::Option* add_text(CLI::App& command, const std::string& flag, const char* kind, Text& value,
                      const std::string& help) {
  return add(
      command, flag, kind, [&value](const std::string& text) { value = text; }, help);
}

/// The help gives `value` as the default, unless that is less than `least`.
template <typename Count>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Count& value,
                       std::uint64_t least, const std::string& help) {
  const auto read = [&value, flag, least](const std::string& text) {
    value = parse_count(first_name(flag), text, least);
  };
  const std::string usual = value < least ? "" : fmt::format(" Default: {}.", value);
  return add(command, flag, "N", read, help + usual);
}

template <typename Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& value, double most,
                        const std::string& help) {
  const auto read = [&value, flag, most](const std::string& text) {
    value = parse_number(first_name(flag), text, 0, most);
  };
  return add(command, flag, "NUMBER", read, help);
}

/// It is required unless `path` is an optional. Only what the help calls DATA may be a URL.
template <typename Path>
CLI::Option* add_path(CLI::App& command, const std::string& flag, const char* kind, Path& path,
                      const std::string& help) {
  const bool is_data = flag == "DATA" || kind == std::string_view("DATA");
  const auto read = [&path, flag, is_data](const std::string& text) {
    if (text.empty()) throw UsageError(first_name(flag) + ": expected a path, got ''");
    if (!is_data) expect_local_path(first_name(flag), text);
    path = text;
  };
  return add(command, flag, kind, read, help)->required(std::is_same_v<Path, std::string>);
}

/// `names` are in the order of the enumerators.
template <typename Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Enum& value,
                        const std::vector<std::string_view>& names, const std::string& help) {
  const auto read = [&value, flag, names](const std::string& text) {
    value = static_cast<Enum>(parse_choice(first_name(flag), text, names));
  };
  return add(command, flag, fmt::format("{}", fmt::join(names, "|")).c_str(), read,
             fmt::format("{} Default: {}.", help, names[0]));
}

}  // namespace headrace::cli
