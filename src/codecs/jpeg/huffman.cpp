#include "src/codecs/jpeg/huffman.h"

#include <algorithm>

namespace headrace::detail {
namespace {

constexpr int longest_code = 16;

using Leap = HuffmanTable::Leap;

/// Fills `joined` with `first` and each of `rests` in turn, again for each value that `first` has.
void join_leaps(Leap first, std::span<const Leap> rests, std::span<Leap> joined) {
  for (std::size_t index = 0; index < joined.size(); ++index) {
    const Leap rest = rests[index & (rests.size() - 1)];
    const Leap both{static_cast<std::uint8_t>(first.bits + rest.bits),
                    static_cast<std::uint8_t>(first.advance + rest.advance)};
    joined[index] = (both.advance & Leap::unknown) == 0 ? both : first;
  }
}

}  // namespace

bool HuffmanTable::assign(Bytes specification, Kind kind) {
  if (std::ranges::equal(specification, specification_)) return valid_;
  specification_.assign(specification.begin(), specification.end());
  kind_ = kind;
  const auto is_size = [](std::uint8_t symbol) { return symbol < 16; };
  valid_ = kind == Kind::ac || std::ranges::all_of(specification.subspan(longest_code), is_size);
  valid_ = valid_ && fill_symbols();
  if (valid_ && kind == Kind::ac) {
    fill_leaps();
    fill_pairs();
  } else if (valid_) {
    fill_dc_pairs();
  }
  return valid_;
}

HuffmanTable::Symbol HuffmanTable::make_symbol(int code, int length, bool is_positive) const {
  const std::uint8_t value = specification_[code + symbol_offset_[length]];
  const int zeros = value >> 4;
  const int size = value & 15;
  const int advance = size == 0 && zeros != 15 ? Symbol::ends_block : zeros + 1;
  const unsigned excess =
      (static_cast<unsigned>(code) << size) + (is_positive ? 0 : (1U << size) - 1);
  return {static_cast<std::uint8_t>(length + size),
          static_cast<std::uint8_t>(kind_ == Kind::dc ? Symbol::to_dc : advance),
          static_cast<std::uint16_t>(-excess)};
}

bool HuffmanTable::fill_symbols() {
  const int window = symbol_window();
  std::fill_n(symbols_.begin(), 1 << window, Symbol{});
  int code = 0;
  int next_symbol = longest_code;
  for (int length = 1; length <= longest_code; ++length) {
    code <<= 1;
    const int count = specification_[length - 1];
    symbol_offset_[length] = next_symbol - code;
    code_end_[length] = code + count;
    if (code_end_[length] >= 1 << length) return false;  // The code of all ones is reserved.
    for (; code < code_end_[length] && length < window; ++code) {
      const int half = 1 << (window - length - 1);
      std::fill_n(&symbols_[2 * code * half], half, make_symbol(code, length, false));
      std::fill_n(&symbols_[(2 * code + 1) * half], half, make_symbol(code, length, true));
    }
    code = code_end_[length];
    next_symbol += count;
  }
  return true;
}

HuffmanTable::CodeLengths HuffmanTable::code_lengths() const {
  CodeLengths lengths{};
  for (int length = window_bits - 1; length > 0; --length) {
    std::fill_n(lengths.begin(), code_end_[length] << (window_bits - length), length);
  }
  return lengths;
}

void HuffmanTable::fill_pairs() {
  const CodeLengths lengths = code_lengths();
  for (std::size_t window = 0; window < pairs_.size(); ++window) {
    // A value's first bit must be in the window too, for its sign.
    const auto is_known = [&](int used) {
      const std::size_t rest = (window << used) % symbols_.size();
      const int bits = symbols_[rest].bits;
      return bits != 0 && used + std::min(bits, lengths[rest] + 1) <= window_bits;
    };
    const Symbol first = symbols_[window];
    Pair& pair = pairs_[window];
    if (!is_known(0)) {
      pair = {};
    } else if (first.advance == Symbol::ends_block || !is_known(first.bits)) {
      pair = {first, 1};
      --pair.second.advance;
    } else {
      const std::size_t taken = window >> (window_bits - first.bits);
      pair = {symbols_[(window << first.bits) % symbols_.size()], first.advance, 0,
              static_cast<std::int16_t>(taken + first.offset)};
      pair.second.offset -= taken << pair.second.bits;
      pair.second.bits += first.bits;
    }
    pair.minus_bits = static_cast<std::int8_t>(-pair.second.bits);
  }
}

void HuffmanTable::fill_dc_pairs() {
  for (std::size_t index = 0; index < std::size_t{1} << dc_window_bits; ++index) {
    const Symbol symbol = symbols_[index];
    pairs_[index] =
        symbol.bits != 0 ? Pair{symbol, 0, static_cast<std::int8_t>(-symbol.bits)} : Pair{};
  }
}

void HuffmanTable::fill_leaps() {
  // A window's leap is its first symbol and the leap of the bits after that, so the leaps of
  // narrower windows are made first. Those of `width` bits start at 2^width.
  std::array<Leap, 1 << window_bits> narrower;
  narrower.fill({0, 0});
  leaps_.fill({});
  for (int width = 1; width <= window_bits; ++width) {
    Leap* leaps = width == window_bits ? leaps_.data() : &narrower[1 << width];
    for (int length = 1; length <= width; ++length) {
      for (int code = 2 * code_end_[length - 1]; code < code_end_[length]; ++code) {
        const Symbol first = make_symbol(code, length, true);
        const int rest = first.advance == Symbol::ends_block ? 0 : std::max(width - first.bits, 0);
        const int spare = width - length;
        join_leaps({first.bits, first.advance}, std::span(narrower).subspan(1 << rest, 1 << rest),
                   {leaps + (code << spare), std::size_t{1} << spare});
      }
    }
  }
}

HuffmanTable::Symbol HuffmanTable::any_symbol(std::uint64_t bits) const {
  const int window = symbol_window();
  if (const Symbol symbol = symbols_[bits >> (64 - window)]; symbol.bits != 0) return symbol;
  // Counting takes no branch that could be mispredicted.
  int length = window;
  for (int shorter = window; shorter <= longest_code; ++shorter) {
    length += static_cast<int>(bits >> (64 - shorter)) >= code_end_[shorter] ? 1 : 0;
  }
  if (length > longest_code) return {};
  return make_symbol(static_cast<int>(bits >> (64 - length)), length, (bits << length) >> 63 != 0);
}

bool ScanTables::assign(std::span<const HuffmanSpecification> components) {
  for (std::size_t component = 0; component < components.size(); ++component) {
    const auto& [dc, ac] = components[component];
    const bool shares = component == 2 && dc.data() == components[1].dc.data() &&
                        ac.data() == components[1].ac.data();
    slots_[component] = shares ? 1 : static_cast<int>(component);
    if (shares) continue;
    if (!dc_[component].assign(dc, HuffmanTable::Kind::dc)) return false;
    if (!ac_[component].assign(ac, HuffmanTable::Kind::ac)) return false;
  }
  return true;
}

}  // namespace headrace::detail
