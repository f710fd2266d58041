// This has no vectors. It goes through Highway for the bit instructions that come with AVX2.

#include "src/codecs/jpeg/entropy.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/codecs/jpeg/entropy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

using Leap = HuffmanTable::Leap;
using Pair = HuffmanTable::Pair;
using Symbol = HuffmanTable::Symbol;

/// Keeps the next bits in a register. Each symbol is looked up before the refill, from bits that
/// are already there, so all that one symbol waits for is the look-up and shifts of the last.
class BlockReader {
 public:
  explicit BlockReader(const ScanCursor& cursor) : next_(cursor.data + cursor.bit / 8) {
    refill();
    consume(cursor.bit % 8);
  }

  /// Moves `cursor` here, and says whether all went well.
  HWY_INLINE bool store(ScanCursor& cursor) const {
    cursor.bit = (next_ - cursor.data) * 8 - count_;
    cursor.has_overrun |= (last_places_ & 64) != 0;
    for (std::size_t component = 0; component < cursor.dc.size(); ++component) {
      int& peak = cursor.peak_dc[component];
      peak = std::max(peak, std::abs(cursor.dc[component]));
    }
    return valid_ && cursor.bit <= cursor.end_bit;
  }

  HWY_INLINE void skip_block(const ScanTables& tables, int component, std::int16_t& dc) {
    read_dc(tables.dc(component), dc);
    const HuffmanTable& table = tables.ac(component);
    for (unsigned next = 1; next < 64;) {
      const Leap leap = table.leap(bits_);
      refill();
      const unsigned reached = next + leap.advance;
      if ((reached & Leap::unknown) == 0) [[likely]] {
        consume(leap.bits);
        next = reached;
      } else {
        // A long code, or the leap would pass the last coefficient and take in the next block.
        const Symbol symbol = long_symbol(table);
        consume(symbol.bits);
        next += symbol.advance;
        last_places_ |= next - 1;
      }
    }
  }

  HWY_INLINE void decode_block(const ScanTables& tables, int component, std::int16_t& dc,
                               std::int16_t* HWY_RESTRICT block) {
    read_dc(tables.dc(component), dc);
    block[0] = dc;
    const HuffmanTable& table = tables.ac(component);
    std::size_t place = 0;
    while (true) {
      // Two pairs take at most 50 bits, so one refill serves both and leaves a window.
      const Pair& first = table.pair(bits_);
      refill();
      if (take_pair(first, place, block) &&
          (place >= 63 || take_pair(table.pair(bits_), place, block))) [[likely]] {
        if (place >= 63) break;
        continue;
      }
      // A long code, or the second symbol could be the next block's.
      refill();
      const Symbol symbol = long_symbol(table);
      place += symbol.advance;
      block[coefficient_places[place]] = take_value(symbol);
      if (place >= 63) break;
    }
    last_places_ |= place;
  }

 private:
  /// Makes at least 56 bits available. A symbol takes at most 31, which leaves a window.
  HWY_INLINE void refill() {
    std::uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    if (std::endian::native == std::endian::little) word = __builtin_bswap64(word);
    bits_ |= word >> count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }

  HWY_INLINE void consume(std::uint64_t count) {
    bits_ <<= count;
    count_ -= count;
  }

  /// The end of a block and a run of zeros write a zero where there is one, which saves a branch.
  HWY_INLINE bool take_pair(const Pair& pair, std::size_t& place,
                            std::int16_t* HWY_RESTRICT block) {
    const std::size_t middle = place + pair.first_advance;
    if (middle >= 63) [[unlikely]]
      return false;
    block[coefficient_places[middle]] = pair.first_value;
    place = middle + pair.second.advance;
    block[coefficient_places[place]] = take_value(pair.second);
    return true;
  }

  HWY_INLINE Symbol long_symbol(const HuffmanTable& table) {
    const Symbol symbol = table.any_symbol(bits_);
    valid_ &= symbol.bits != 0;
    return symbol;
  }

  HWY_INLINE Symbol next_dc(const HuffmanTable& table) {
    const Symbol symbol = table.short_dc(bits_);
    refill();
    if (symbol.bits == 0) [[unlikely]]
      return long_symbol(table);
    return symbol;
  }

  HWY_INLINE std::int16_t take_value(const Symbol& symbol) {
    const std::uint64_t taken = bits_ >> (-symbol.bits & 63);
    consume(symbol.bits);
    return static_cast<std::int16_t>(taken + symbol.offset);
  }

  HWY_INLINE void read_dc(const HuffmanTable& table, std::int16_t& dc) {
    dc = static_cast<std::int16_t>(dc + take_value(next_dc(table)));
  }

  const std::uint8_t* next_;
  std::uint64_t bits_ = 0;
  std::uint64_t count_ = 0;
  /// Where the blocks ended, ORed together: at 63, or from 128 on by the symbol that ends one. Only
  /// an overrun is from 64 to 127.
  std::size_t last_places_ = 0;
  bool valid_ = true;
};

}  // namespace

bool skip_mcus(const EntropyDecoder& decoder, ScanCursor& cursor, std::int64_t count) {
  const ScanTables& tables = decoder.tables;
  const std::int64_t luma_blocks = decoder.grid.mcu.area() / 64;
  BlockReader reader(cursor);
  for (; count > 0; --count) {
    for (int block = 0; block < luma_blocks; ++block) reader.skip_block(tables, 0, cursor.dc[0]);
    if (decoder.grid.components == 3) {
      reader.skip_block(tables, 1, cursor.dc[1]);
      reader.skip_block(tables, 2, cursor.dc[2]);
    }
    if (!reader.store(cursor)) return false;
  }
  return true;
}

bool decode_mcus(const EntropyDecoder& decoder, ScanCursor& cursor, Range columns,
                 const CoefficientRows& rows) {
  const ScanTables& tables = decoder.tables;
  const int down = decoder.grid.mcu.height / 8;
  const int across = decoder.grid.mcu.width / 8;
  BlockReader reader(cursor);
  for (int column = columns.begin; column < columns.end; ++column) {
    for (int row = 0; row < down; ++row) {
      for (int block = column * across; block < (column + 1) * across; ++block) {
        reader.decode_block(tables, 0, cursor.dc[0], rows.luma[row] + block_start(block));
      }
    }
    if (decoder.grid.components == 3) {
      reader.decode_block(tables, 1, cursor.dc[1], rows.chroma[0] + block_start(column));
      reader.decode_block(tables, 2, cursor.dc[2], rows.chroma[1] + block_start(column));
    }
    if (!reader.store(cursor)) return false;
  }
  return true;
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(skip_mcus);
HWY_EXPORT(decode_mcus);

bool EntropyDecoder::skip(ScanCursor& cursor, std::int64_t count) const {
  return HWY_DYNAMIC_DISPATCH(skip_mcus)(*this, cursor, count);
}

bool EntropyDecoder::decode(ScanCursor& cursor, Range columns, const CoefficientRows& rows) const {
  return HWY_DYNAMIC_DISPATCH(decode_mcus)(*this, cursor, columns, rows);
}

}  // namespace headrace::detail
#endif
