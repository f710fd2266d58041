#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "src/jpeg/header.h"

namespace headrace::detail {

/// A JPEG Huffman table, made ready for finding where blocks end and for rewriting their DC terms.
class HuffmanTable {
 public:
  enum class Kind { dc, ac };

  /// The bits that index the look-up tables.
  static constexpr int window_bits = 11;

  struct Symbol {
    /// The code's length; 0 if the bits are no code.
    std::uint8_t length = 0;
    std::uint8_t value = 0;
  };

  struct Code {
    std::uint16_t bits = 0;
    /// 0 if the symbol has no code.
    std::uint8_t length = 0;
  };

  /// The effect of all the AC symbols whose codes lie within one window.
  struct Leap {
    /// Added to `advance` if the last symbol ends the block.
    static constexpr int ends_block = 128;
    /// The `advance` where the first code is longer than the window, or invalid.
    static constexpr int unknown = 64;

    /// The codes and the values that follow them.
    std::uint8_t bits = 0;
    /// The coefficients passed.
    std::uint8_t advance = unknown;
  };

  /// Prepares the table for `specification`, unless it is the one from last time, as it is for
  /// most files of a data set. False if it is no valid table.
  bool assign(Bytes specification, Kind kind);

  /// The specification; a DC table's has gained codes for the sizes that it lacked, if they fit.
  Bytes specification() const { return extended_; }

  /// The symbol that `bits` start with, from the top.
  Symbol decode(std::uint64_t bits) const {
    const Symbol symbol = short_codes_[bits >> (64 - window_bits)];
    return symbol.length != 0 ? symbol : decode_long(bits);
  }

  Leap leap(std::uint64_t bits) const { return leaps_[bits >> (64 - window_bits)]; }

  /// For a DC table: the code of a size from 0 to 15.
  Code code(int size) const { return dc_codes_[size]; }

 private:
  bool assign_codes(Kind kind);
  void extend_dc_codes();
  void fill_leaps();
  Symbol decode_long(std::uint64_t bits) const;

  std::vector<std::uint8_t> original_;
  std::vector<std::uint8_t> extended_;
  bool valid_ = false;
  /// For each length: one past its last code, and how far its symbols are from their codes.
  std::array<int, 17> code_end_{};
  std::array<int, 17> symbol_offset_{};
  std::array<Code, 16> dc_codes_{};
  std::array<Symbol, 1 << window_bits> short_codes_{};
  std::array<Leap, 1 << window_bits> leaps_{};
};

}  // namespace headrace::detail
