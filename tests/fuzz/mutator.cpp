// A changed byte mostly breaks a text's syntax. Half of the mutations replace a whole number or
// word instead, so that more of them reach what lies behind the parser.

#ifdef HEADRACE_LIBFUZZER

#include <array>
#include <cctype>
#include <random>
#include <vector>

#include "tests/fuzz/targets.h"

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace headrace::fuzz {
namespace {

constexpr auto odd_values = std::to_array<std::string_view>({"0",
                                                             "1",
                                                             "2",
                                                             "-1",
                                                             "0.5",
                                                             "63",
                                                             "65536",
                                                             "1e-300",
                                                             "3e38",
                                                             "-3e38",
                                                             "1e300",
                                                             "2147483647",
                                                             "4294967297",
                                                             "9223372036854775807",
                                                             "18446744073709551615",
                                                             "nan",
                                                             "inf",
                                                             "null",
                                                             "true",
                                                             "",
                                                             "\"\"",
                                                             "[]",
                                                             "[0]",
                                                             "[[1]]",
                                                             "[1e30, 0]",
                                                             "{}"});

std::vector<std::string_view> words_and_numbers_in(std::string_view text) {
  const auto is_part = [](unsigned char unit) {
    return std::isalnum(unit) != 0 || unit == '_' || unit == '.' || unit == '-';
  };
  std::vector<std::string_view> words;
  for (const char* end = text.begin(); end != text.end();) {
    const char* begin = std::find_if(end, text.end(), is_part);
    end = std::find_if_not(begin, text.end(), is_part);
    if (begin != end) words.emplace_back(begin, end);
  }
  return words;
}

std::string with_one_replaced(std::string_view text, std::mt19937& random) {
  const std::vector<std::string_view> words = words_and_numbers_in(text);
  if (words.empty()) return std::string(text);
  const auto any_of = [&](const auto& items) { return items[random() % items.size()]; };
  std::string_view old = any_of(words);
  // Numbers are fewer than words, and matter more.
  if (std::isdigit(static_cast<unsigned char>(old.back())) == 0) old = any_of(words);
  const std::string_view replacement = random() % 4 == 0 ? any_of(words) : any_of(odd_values);
  return std::string(text).replace(old.begin() - text.begin(), old.size(), replacement);
}

}  // namespace
}  // namespace headrace::fuzz

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::mt19937 random(seed);
  // Binary formats have lengths and offsets, which a replacement would shift.
  const bool is_text = std::count(data, data + size, '\0') * 16 < static_cast<long>(size);
  if (!is_text || random() % 2 == 0) return LLVMFuzzerMutate(data, size, most);
  return headrace::fuzz::with_one_replaced({data, size}, random).copy(data, most);
}

#endif
