#include "src/jpeg/huffman.h"

#include <algorithm>

namespace headrace::detail {
namespace {

constexpr int longest_code = 16;

}  // namespace

bool HuffmanTable::assign(Bytes specification, Kind kind) {
  if (std::ranges::equal(specification, original_)) return valid_;
  original_.assign(specification.begin(), specification.end());
  extended_ = original_;
  valid_ = assign_codes(kind);
  if (valid_ && kind == Kind::dc) extend_dc_codes();
  if (valid_ && kind == Kind::ac) fill_leaps();
  return valid_;
}

bool HuffmanTable::assign_codes(Kind kind) {
  short_codes_.fill({});
  dc_codes_.fill({});
  int code = 0;
  int next_symbol = longest_code;
  for (std::uint8_t length = 1; length <= longest_code; ++length) {
    code <<= 1;
    symbol_offset_[length] = next_symbol - code;
    code_end_[length] = code + original_[length - 1];
    if (code_end_[length] >= 1 << length) return false;  // The code of all ones is reserved.
    for (; code < code_end_[length]; ++code) {
      const std::uint8_t value = original_[next_symbol++];
      if (kind == Kind::dc && value >= dc_codes_.size()) return false;
      if (kind == Kind::dc) dc_codes_[value] = {static_cast<std::uint16_t>(code), length};
      if (length > window_bits) continue;
      const int spare = window_bits - length;
      std::fill_n(&short_codes_[code << spare], 1 << spare, Symbol{length, value});
    }
  }
  return true;
}

/// An optimised table codes only the sizes that its file uses, but a splice makes new differences.
/// Codes added at the very end leave all the others as they are.
void HuffmanTable::extend_dc_codes() {
  constexpr int largest_size = 11;
  int code = code_end_[longest_code];
  for (int size = 0; size <= largest_size; ++size) {
    if (dc_codes_[size].length != 0) continue;
    if (code >= 0xFFFF || extended_.size() >= longest_code + 255) return;
    dc_codes_[size] = {static_cast<std::uint16_t>(code++), longest_code};
    ++extended_[longest_code - 1];
    extended_.push_back(size);
  }
}

void HuffmanTable::fill_leaps() {
  for (std::size_t window = 0; window < leaps_.size(); ++window) {
    int bits = 0;
    int advance = 0;
    while (bits < window_bits && advance < Leap::ends_block) {
      const Symbol symbol = short_codes_[(window << bits) % short_codes_.size()];
      if (symbol.length == 0 || bits + symbol.length > window_bits) break;
      const int zeros = symbol.value >> 4;
      const int size = symbol.value & 15;
      const bool ends_block = size == 0 && zeros != 15;
      if (!ends_block && advance + zeros + 1 >= Leap::unknown) break;
      bits += symbol.length + size;
      advance += ends_block ? Leap::ends_block : zeros + 1;
    }
    leaps_[window] = {static_cast<std::uint8_t>(bits),
                      static_cast<std::uint8_t>(bits == 0 ? Leap::unknown : advance)};
  }
}

HuffmanTable::Symbol HuffmanTable::decode_long(std::uint64_t bits) const {
  for (std::uint8_t length = window_bits + 1; length <= longest_code; ++length) {
    const int code = static_cast<int>(bits >> (64 - length));
    if (code < code_end_[length]) return {length, original_[code + symbol_offset_[length]]};
  }
  return {};
}

}  // namespace headrace::detail
