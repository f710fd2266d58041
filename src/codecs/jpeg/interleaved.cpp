// This has no vectors. It goes through Highway for the bit instructions that come with AVX2.

#include "src/codecs/jpeg/interleaved.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/codecs/jpeg/interleaved.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

/// A block's DC term, or its AC terms. A row's are listed in the order of their codes, so that
/// going on to the next takes no branch.
struct BlockPart {
  const HuffmanTable::Pair* pairs = nullptr;
  std::int16_t* block = nullptr;
  const HuffmanTable* table = nullptr;
  /// A shift to the right by this leaves the bits that index `pairs`.
  std::uint32_t shift = 0;
  std::uint32_t component = 0;
};

/// What changes with each code, and so stays in registers.
struct Position {
  /// Eight times the address of a byte, plus a bit of it.
  std::uintptr_t bit = 0;
  const BlockPart* part = nullptr;
  /// The last coefficient's place in the zigzag.
  std::size_t place = 0;
};

struct Stream {
  Position position{};
  int number = 0;
  std::span<BlockPart> parts{};
  /// The part after its run is replaced by `end_of_run`, and kept here meanwhile.
  BlockPart* end = nullptr;
  BlockPart replaced{};
  /// The rows of MCUs that it has yet to finish, and the columns of the first that it is decoding.
  Range rows{};
  Range columns{};
  ScanCursor* cursor = nullptr;
};

/// The part that stops a stream: it has no short code and no table.
constexpr std::array<HuffmanTable::Pair, 2> no_pairs{};
constexpr BlockPart end_of_run{.pairs = no_pairs.data(), .shift = 63};

/// No step takes over 32 bits, so these stay within the data's padding.
constexpr int most_unchecked_steps = scan_padding / 4 - 8;

/// More bits than any data has, which a stream takes when it meets no code.
constexpr std::uintptr_t past_any_end = std::uintptr_t{1} << 40;

/// Lists the parts of a row of MCUs. One more part follows the result, for `end_of_run`.
std::span<BlockPart> list_parts(const EntropyDecoder& decoder, int columns,
                                const CoefficientRows& rows, Scratch& scratch) {
  const int down = decoder.grid.mcu.height / 8;
  const int across = decoder.grid.mcu.width / 8;
  const auto parts =
      scratch.allocate<BlockPart>(2 * columns * (down * across + decoder.grid.components - 1) + 1);
  BlockPart* next = parts.data();
  const auto add = [&](std::uint32_t component, std::int16_t* block) {
    const HuffmanTable& dc = decoder.tables.dc(component);
    const HuffmanTable& ac = decoder.tables.ac(component);
    *next++ = {dc.pairs(), block, &dc, 64 - HuffmanTable::dc_window_bits, component};
    *next++ = {ac.pairs(), block, &ac, 64 - HuffmanTable::window_bits, component};
  };
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < down; ++row) {
      for (int block = column * across; block < (column + 1) * across; ++block) {
        add(0, rows.luma[row] + block_start(block));
      }
    }
    for (int chroma = 1; chroma < decoder.grid.components; ++chroma) {
      add(chroma, rows.chroma[chroma - 1] + block_start(column));
    }
  }
  *next = end_of_run;
  return {parts.data(), next};
}

/// The next bits of the data, from the top. At least 57 are valid.
HWY_INLINE std::uint64_t next_bits(const Position& at) {
  std::uint64_t word = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a base address would take one more register.
  std::memcpy(&word, reinterpret_cast<const void*>(at.bit / 8), sizeof word);
  if (std::endian::native == std::endian::little) word = __builtin_bswap64(word);
  return word << at.bit % 8;
}

/// `minus_bits` is the symbol's length, negated.
HWY_INLINE void take_symbol(const HuffmanTable::Symbol& symbol, std::intptr_t minus_bits,
                            std::uint64_t bits, std::int16_t* block, Position& at) {
  const std::size_t place = at.place + symbol.advance;
  block[coefficient_places[place]] =
      static_cast<std::int16_t>((bits >> (minus_bits & 63)) + symbol.offset);
  at.bit -= minus_bits;
  // Where a part ends is unpredictable, and a conditional would be compiled to a branch.
  const std::int64_t goes_on = static_cast<std::int64_t>(place - 63) >> 63;
  at.place = place & goes_on;
  const auto* part = reinterpret_cast<const std::byte*>(at.part);
  at.part = reinterpret_cast<const BlockPart*>(part + (~goes_on & sizeof(BlockPart)));
}

/// Decodes one or two codes. False at the end of the stream's run, or at bits that are no code.
HWY_INLINE bool step(Position& at) {
  const std::uint64_t bits = next_bits(at);
  const HuffmanTable::Pair& pair = at.part->pairs[bits >> at.part->shift];
  const std::size_t middle = at.place + pair.first_advance;
  if (middle < 63) [[likely]] {
    std::int16_t* block = at.part->block;
    block[coefficient_places[middle]] = pair.first_value;
    at.place = middle;
    take_symbol(pair.second, pair.minus_bits, bits, block, at);
    return true;
  }
  // A long code, the end of the run, or the second symbol could be the next block's.
  if (at.part->table == nullptr) return false;
  const HuffmanTable::Symbol symbol = at.part->table->any_symbol(bits);
  if (symbol.bits == 0) {
    at.bit += past_any_end;
    return false;
  }
  take_symbol(symbol, -symbol.bits, next_bits(at), at.part->block, at);
  return true;
}

/// Steps the streams in turn, until one stops or it is time to check their places.
template <std::size_t... index>
HWY_NOINLINE void advance(Stream* streams, std::index_sequence<index...> /*streams*/) {
  std::array at{streams[index].position...};
  for (int steps = 0; steps < most_unchecked_steps; ++steps) {
    if (!(step(at[index]) && ...)) break;
  }
  ((streams[index].position = at[index]), ...);
}

class Interleaver {
 public:
  Interleaver(const EntropyDecoder& decoder, std::int64_t spacing, FindRun find_run,
              BlockDecoder& blocks)
      : decoder_(decoder),
        spacing_(spacing),
        find_run_(find_run),
        blocks_(blocks),
        mcus_(blocks.mcus()),
        next_row_(mcus_.rows.begin) {}

  bool run(Scratch& scratch) {
    std::array<Stream, interleaved_streams> streams;
    int count = 0;
    for (; count < interleaved_streams && next_row_ < mcus_.rows.end; ++count) {
      streams[count] = {.number = count,
                        .parts = list_parts(decoder_, mcus_.columns.length(),
                                            blocks_.coefficients(count), scratch),
                        .rows = claim_rows()};
      if (!start_run(streams[count], mcus_.columns.begin)) return false;
    }
    while (count > 0) {
      static_assert(interleaved_streams == 3);
      if (count == 3) advance(streams.data(), std::make_index_sequence<3>());
      if (count == 2) advance(streams.data(), std::make_index_sequence<2>());
      if (count == 1) advance(streams.data(), std::make_index_sequence<1>());
      for (int index = count - 1; index >= 0; --index) {
        if (!go_on(streams[index])) return false;
        if (streams[index].rows.length() == 0) streams[index] = streams[--count];
      }
    }
    return true;
  }

 private:
  static std::uintptr_t first_bit(const ScanCursor& cursor) {
    return 8 * reinterpret_cast<std::uintptr_t>(cursor.data);
  }

  /// The next rows that start after one entry point, which it would be a waste to share out.
  Range claim_rows() {
    const auto point_before = [&](std::int64_t row) {
      return (row * decoder_.grid.count().width + mcus_.columns.begin) / spacing_;
    };
    const int first = next_row_;
    while (next_row_ < mcus_.rows.end && point_before(next_row_) == point_before(first))
      ++next_row_;
    return {first, next_row_};
  }

  BlockPart* first_part(const Stream& stream, int column) const {
    return stream.parts.data() +
           stream.parts.size() / mcus_.columns.length() * (column - mcus_.columns.begin);
  }

  bool start_run(Stream& stream, int column) const {
    const McuRun run = find_run_(stream.number, stream.rows.begin, {column, mcus_.columns.end});
    if (run.cursor == nullptr) return false;
    stream.cursor = run.cursor;
    stream.columns = {column, column + run.count};
    stream.position = {first_bit(*run.cursor) + run.cursor->bit, first_part(stream, column)};
    stream.end = first_part(stream, stream.columns.end);
    stream.replaced = std::exchange(*stream.end, end_of_run);
    return true;
  }

  /// Each DC term was decoded as its difference from the one before.
  void sum_dc_terms(const Stream& stream) const {
    std::array<std::int16_t, 3>& dc = stream.cursor->dc;
    for (const BlockPart* part = first_part(stream, stream.columns.begin); part != stream.end;
         part += 2) {
      *part->block = dc[part->component] =
          static_cast<std::int16_t>(dc[part->component] + *part->block);
    }
  }

  /// Checks a stream's place, and if its run is over gives it the next. It then has no rows if
  /// there is none. False on damage.
  bool go_on(Stream& stream) {
    ScanCursor& cursor = *stream.cursor;
    cursor.bit = stream.position.bit - first_bit(cursor);
    if (cursor.bit > cursor.end_bit) return false;
    if (stream.position.part != stream.end) return true;
    *stream.end = stream.replaced;
    sum_dc_terms(stream);
    if (stream.columns.end < mcus_.columns.end) return start_run(stream, stream.columns.end);
    blocks_.transform(stream.number, stream.rows.begin++);
    if (stream.rows.length() == 0) stream.rows = claim_rows();
    return stream.rows.length() == 0 || start_run(stream, mcus_.columns.begin);
  }

  const EntropyDecoder& decoder_;
  std::int64_t spacing_;
  FindRun find_run_;
  BlockDecoder& blocks_;
  Window mcus_;
  int next_row_;
};

}  // namespace

bool interleave(const EntropyDecoder& decoder, std::int64_t spacing, FindRun find_run,
                BlockDecoder& blocks, Scratch& scratch) {
  return Interleaver(decoder, spacing, find_run, blocks).run(scratch);
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(interleave);

bool suits_interleaving(const McuGrid& grid, const Window& mcus, std::int64_t spacing) {
  const std::int64_t passed = std::int64_t{mcus.rows.length()} * grid.count().width;
  return mcus.size().area() >= 64 && mcus.rows.length() >= 3 && passed >= 3 * spacing;
}

bool decode_interleaved(const EntropyDecoder& decoder, std::int64_t spacing, FindRun find_run,
                        BlockDecoder& blocks, Scratch& scratch) {
  return HWY_DYNAMIC_DISPATCH(interleave)(decoder, spacing, find_run, blocks, scratch);
}

}  // namespace headrace::detail
#endif
