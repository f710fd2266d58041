#include "src/jpeg/scan_walker.h"

#include <cstdlib>

#include "src/jpeg/bits.h"

namespace headrace::detail {
namespace {

using Leap = HuffmanTable::Leap;

/// Keeps the next bits in a register. A refill does not wait for the symbol before it, so the
/// time a symbol takes is one table look-up and two shifts.
class BitReader {
 public:
  BitReader(const std::uint8_t* data, std::uint64_t position)
      : data_(data), next_(data + position / 8) {
    refill();
    consume(position % 8);
  }

  std::uint64_t position() const { return (next_ - data_) * 8 - count_; }
  std::uint64_t bits() const { return bits_; }

  /// Makes at least 56 bits available.
  void refill() {
    bits_ |= peek_bits(next_, 0) >> count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }

  void consume(std::uint64_t count) {
    bits_ <<= count;
    count_ -= count;
  }

 private:
  const std::uint8_t* data_;
  const std::uint8_t* next_;
  std::uint64_t bits_ = 0;
  std::uint64_t count_ = 0;
};

/// Needs 31 bits available; an invalid code clears `valid`.
[[gnu::always_inline]] inline int read_difference(BitReader& reader, const HuffmanTable& table,
                                                  bool& valid) {
  const HuffmanTable::Symbol symbol = table.decode(reader.bits());
  valid &= symbol.length != 0;
  const int size = symbol.value;
  const std::uint64_t rest = reader.bits() << symbol.length;
  reader.consume(symbol.length + size);
  // A value that starts with a zero bit is negative.
  const int magnitude = static_cast<int>(rest >> 32 >> (32 - size));
  const int negative = static_cast<int>(rest >> 63) - 1;
  return magnitude - (negative & ((1 << size) - 1));
}

/// Passes one AC symbol as libjpeg does, and returns the coefficients passed, or 64 at the end.
[[gnu::always_inline]] inline int skip_symbol(BitReader& reader, const HuffmanTable& table,
                                              bool& valid) {
  const HuffmanTable::Symbol symbol = table.decode(reader.bits());
  valid &= symbol.length != 0;
  const int zeros = symbol.value >> 4;
  const int size = symbol.value & 15;
  reader.consume(symbol.length + size);
  return size == 0 && zeros != 15 ? 64 : zeros + 1;
}

/// Needs a window of bits available, and leaves as many.
[[gnu::always_inline]] inline void skip_coefficients(BitReader& reader, const HuffmanTable& table,
                                                     bool& valid) {
  unsigned next = 1;
  while (true) {
    const Leap leap = table.leap(reader.bits());
    reader.refill();
    const unsigned reached = next + leap.advance;
    if ((reached & Leap::unknown) == 0) [[likely]] {
      reader.consume(leap.bits);
      if (reached >= Leap::ends_block) return;
      next = reached;
    } else {
      // A long code, or the leap would pass the last coefficient and take in the next block.
      next += skip_symbol(reader, table, valid);
      if (next >= 64) return;
    }
  }
}

}  // namespace

bool ScanWalker::prepare(const JpegHeader& header) {
  grid_ = header.grid;
  for (int component = 0; component < grid_.components; ++component) {
    const JpegHeader::Tables& tables = header.tables[component];
    int& slot = slot_[component] = 0;
    while (header.tables[slot].dc.data() != tables.dc.data() ||
           header.tables[slot].ac.data() != tables.ac.data()) {
      ++slot;
    }
    if (slot != component) continue;
    if (!dc_[slot].assign(tables.dc, HuffmanTable::Kind::dc)) return false;
    if (!ac_[slot].assign(tables.ac, HuffmanTable::Kind::ac)) return false;
  }
  return true;
}

bool ScanWalker::skip_mcus(ScanBits bits, ScanCursor& cursor, std::int64_t count) const {
  // Valid terms are within 1,024 of zero; far past that, sums and differences could overflow.
  constexpr int largest_dc = 1 << 14;
  BitReader reader(bits.data, cursor.bit);
  bool valid = true;
  for (; count > 0 && valid; --count) {
    for (int component = 0; component < grid_.components; ++component) {
      const HuffmanTable& dc = dc_table(component);
      const HuffmanTable& ac = ac_table(component);
      for (int block = grid_.blocks[component]; block > 0; --block) {
        reader.refill();
        cursor.dc[component] += read_difference(reader, dc, valid);
        skip_coefficients(reader, ac, valid);
      }
      valid &= std::abs(cursor.dc[component]) < largest_dc;
    }
    valid &= reader.position() <= bits.count;
  }
  cursor.bit = reader.position();
  return valid;
}

int ScanWalker::read_dc(ScanBits bits, std::uint64_t& bit, int component) const {
  BitReader reader(bits.data, bit);
  bool valid = true;
  const int difference = read_difference(reader, dc_table(component), valid);
  bit = reader.position();
  return difference;
}

void ScanWalker::skip_ac(ScanBits bits, std::uint64_t& bit, int component) const {
  BitReader reader(bits.data, bit);
  bool valid = true;
  skip_coefficients(reader, ac_table(component), valid);
  bit = reader.position();
}

}  // namespace headrace::detail
