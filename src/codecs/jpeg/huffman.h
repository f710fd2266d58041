#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "src/codecs/jpeg/header.h"

namespace headrace::detail {

/// A JPEG Huffman table, made ready for decoding coefficients and for passing over them.
class HuffmanTable {
 public:
  enum class Kind { dc, ac };

  /// The bits that index the look-up tables. Every entry is about as likely as any other, and with
  /// more the tables of luma and chroma would not fit the first-level cache together.
  static constexpr int window_bits = 11;
  static constexpr int dc_window_bits = 8;

  /// One code, with the value that follows it.
  struct Symbol {
    /// The `advance` of a symbol that ends its block.
    static constexpr int ends_block = 128;
    /// The `advance` of a DC symbol. No AC symbol reaches so far.
    static constexpr int to_dc = 255;

    /// The length of the code and the value together; 0 if the bits are no code.
    std::uint8_t bits = 0;
    /// How far the coefficient is past the one before.
    std::uint8_t advance = ends_block;
    /// The code and the value, read as one number, plus this, modulo 2^16, are the coefficient. It
    /// removes the code and, as the value's first bit is known, gives the value its sign.
    std::uint16_t offset = 0;
  };

  /// Two AC symbols, the first with its value inside the window. Where only one fits, it is the
  /// second, and the first stands for a zero on the way to it.
  struct alignas(8) Pair {
    /// Its `bits` are those of both.
    Symbol second;
    /// Past any block's end, where not even one code is short.
    std::uint8_t first_advance = Symbol::ends_block;
    /// `second.bits` negated, which saves the decoder two instructions.
    std::int8_t minus_bits = 0;
    std::int16_t first_value = 0;
  };

  /// All the AC symbols whose codes lie within one window.
  struct Leap {
    /// The `advance` where the first code is longer than the window, or invalid.
    static constexpr int unknown = 64;

    std::uint8_t bits = 0;
    /// The sum of the symbols' advances.
    std::uint8_t advance = unknown;
  };

  /// Prepares the table for `specification`, unless it is the one from last time, as it is for
  /// most files of a data set. False if it is no valid table.
  bool assign(Bytes specification, Kind kind);

  /// The DC symbol that `bits` start with, from the top; one of no bits if its code is a long one.
  Symbol short_dc(std::uint64_t bits) const { return symbols_[bits >> (64 - dc_window_bits)]; }

  /// The symbol that `bits` start with, for a DC or AC code of any length.
  Symbol any_symbol(std::uint64_t bits) const;

  const Pair& pair(std::uint64_t bits) const { return pairs_[bits >> (64 - window_bits)]; }

  /// For a DC table they each have one symbol, and are indexed by `dc_window_bits`.
  const Pair* pairs() const { return pairs_.data(); }

  Leap leap(std::uint64_t bits) const { return leaps_[bits >> (64 - window_bits)]; }

 private:
  /// The length of the short code that each window starts with.
  using CodeLengths = std::array<std::uint8_t, 1 << window_bits>;

  Symbol make_symbol(int code, int length, bool is_positive) const;
  int symbol_window() const { return kind_ == Kind::dc ? dc_window_bits : window_bits; }
  bool fill_symbols();
  void fill_leaps();
  void fill_pairs();
  void fill_dc_pairs();
  CodeLengths code_lengths() const;

  std::vector<std::uint8_t> specification_;
  Kind kind_ = Kind::dc;
  bool valid_ = false;
  /// For each length: one past its last code, and how far its symbols are from their codes.
  std::array<int, 17> code_end_{};
  std::array<int, 17> symbol_offset_{};
  std::array<Symbol, 1 << window_bits> symbols_{};
  std::array<Leap, 1 << window_bits> leaps_{};
  std::array<Pair, 1 << window_bits> pairs_{};
};

/// The tables of a scan's components. For one thread at a time, unless it is const.
class ScanTables {
 public:
  /// False if one of the tables is invalid.
  bool assign(std::span<const HuffmanSpecification> components);

  const HuffmanTable& dc(int component) const { return dc_[slots_[component]]; }
  const HuffmanTable& ac(int component) const { return ac_[slots_[component]]; }

 private:
  /// The two chroma components nearly always share their tables.
  std::array<int, 3> slots_{};
  std::array<HuffmanTable, 3> dc_;
  std::array<HuffmanTable, 3> ac_;
};

}  // namespace headrace::detail
