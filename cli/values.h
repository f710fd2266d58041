#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/run.h"
#include "headrace/stages.h"
#include "headrace/stream.h"

// Each of these throws a `UsageError` that names `flag`.

namespace headrace::cli {

/// Decimal digits and nothing else.
std::uint64_t parse_count(std::string_view flag, std::string_view text, std::uint64_t least);

/// A number from `least` to `most`.
double parse_number(std::string_view flag, std::string_view text, double least, double most);

/// The index of `text` among `names`.
std::size_t parse_choice(std::string_view flag, std::string_view text,
                         const std::vector<std::string_view>& names);

/// "RANK/COUNT".
Shard parse_shard(std::string_view flag, std::string_view text, Remainder remainder);

/// Items with commas between them, none of which is empty.
std::vector<std::string> parse_list(std::string_view flag, std::string_view text);

/// "LAYER=DEVICE,...", with no layer twice.
std::map<std::string, std::string> parse_placement(std::string_view flag, std::string_view text);

StageSchedule parse_schedule(std::string_view flag, std::string_view text);

/// "A:B" among `size` examples, where either may be left out; all of them for empty text.
ExampleRange parse_slice(std::string_view flag, std::string_view text, std::size_t size);

/// A `UsageError` for a URL.
void expect_local_path(std::string_view flag, const std::string& text);

}  // namespace headrace::cli
