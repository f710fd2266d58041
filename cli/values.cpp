#include "values.h"

#include <algorithm>
#include <charconv>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/error.h"
#include "headrace/paths.h"

namespace headrace::cli {
namespace {

[[noreturn]] void fail_value(std::string_view flag, std::string_view wanted,
                             std::string_view text) {
  throw UsageError(fmt::format("{}: expected {}, got '{}'", flag, wanted, text));
}

template <typename Number>
bool read_all(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

}  // namespace

std::uint64_t parse_count(std::string_view flag, std::string_view text, std::uint64_t least) {
  std::uint64_t count = 0;
  if (!read_all(text, count) || count < least) {
    fail_value(flag, fmt::format("a whole number of at least {}", least), text);
  }
  return count;
}

double parse_number(std::string_view flag, std::string_view text, double least, double most) {
  double number = 0;
  if (!read_all(text, number) || !(number >= least && number <= most)) {
    fail_value(flag, fmt::format("a number from {} to {}", least, most), text);
  }
  return number;
}

std::size_t parse_choice(std::string_view flag, std::string_view text,
                         const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, text);
  if (found != names.end()) return found - names.begin();
  throw UsageError(fmt::format("{}: expected {} or {}, got '{}'", flag,
                               fmt::join(names.begin(), names.end() - 1, ", "), names.back(),
                               text));
}

Shard parse_shard(std::string_view flag, std::string_view text, Remainder remainder) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    throw UsageError(fmt::format("{}: expected RANK/COUNT, as in 0/4, got '{}'", flag, text));
  }
  const Shard shard{parse_count(flag, text.substr(0, slash), 0),
                    parse_count(flag, text.substr(slash + 1), 1), remainder};
  if (shard.rank < shard.count) return shard;
  throw UsageError(
      fmt::format("{}: expected a rank from 0 to {}, got {}", flag, shard.count - 1, shard.rank));
}

std::vector<std::string> parse_list(std::string_view flag, std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find(',', begin), text.size());
    const std::size_t first = text.find_first_not_of(' ', begin);
    if (first >= end) throw UsageError(fmt::format("{}: an item of '{}' is empty", flag, text));
    items.emplace_back(text.substr(first, text.find_last_not_of(' ', end - 1) + 1 - first));
  }
  return items;
}

std::map<std::string, std::string> parse_placement(std::string_view flag, std::string_view text) {
  std::map<std::string, std::string> placement;
  for (const std::string& item : parse_list(flag, text)) {
    const std::size_t sign = item.find('=');
    if (sign == 0 || sign >= item.size() - 1) {
      throw UsageError(fmt::format("{}: expected LAYER=DEVICE, got '{}'", flag, item));
    }
    if (placement.emplace(item.substr(0, sign), item.substr(sign + 1)).second) continue;
    throw UsageError(fmt::format("{}: '{}' is placed twice", flag, item.substr(0, sign)));
  }
  return placement;
}

StageSchedule parse_schedule(std::string_view flag, std::string_view text) {
  try {
    return parse_stage_schedule(text);
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("{}: {}; the learning rate's is --lr-schedule", flag, error.what()));
  }
}

ExampleRange parse_slice(std::string_view flag, std::string_view text, std::size_t size) {
  ExampleRange slice{0, size};
  if (text.empty()) return slice;
  const std::size_t colon = text.find(':');
  const auto read_end = [](std::string_view part, std::size_t& end) {
    return part.empty() || read_all(part, end);
  };
  if (colon == std::string_view::npos || !read_end(text.substr(0, colon), slice.begin) ||
      !read_end(text.substr(colon + 1), slice.end) || slice.begin >= slice.end ||
      slice.end > size) {
    fail_value(flag, fmt::format("A:B with A < B <= {}, the number of examples", size), text);
  }
  return slice;
}

void expect_local_path(std::string_view flag, const std::string& text) {
  if (!is_remote(text)) return;
  throw UsageError(
      fmt::format("{}: {} is a URL, and only data can be at one; give a local path, and copy the "
                  "files yourself",
                  flag, shown_path(text)));
}

}  // namespace headrace::cli
