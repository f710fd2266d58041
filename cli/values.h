#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Each of these throws a `UsageError` that names `flag`.

namespace headrace::cli {

/// Decimal digits and nothing else.
std::uint64_t parse_count(std::string_view flag, std::string_view text, std::uint64_t least);

/// A number from `least` to `most`.
double parse_number(std::string_view flag, std::string_view text, double least, double most);

/// Bytes, as "4096", "64M" or "1.5G"; the units are powers of 1,024.
std::size_t parse_size(std::string_view flag, std::string_view text);

struct Slice {
  std::size_t begin;
  std::size_t end;
};

/// "A:B" among `size` examples, where either may be left out; all of them for empty text.
Slice parse_slice(std::string_view flag, std::string_view text, std::size_t size);

}  // namespace headrace::cli
