#include "src/jpeg/splice.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "src/jpeg/bits.h"

namespace headrace::detail {
namespace {

/// Enough of a JFIF or Adobe segment for its colour space; a thumbnail may follow.
constexpr std::size_t note_bytes = 32;

class FileWriter {
 public:
  explicit FileWriter(std::span<std::uint8_t> buffer) : start_(buffer.data()), next_(start_) {}

  Bytes written() const { return {start_, next_}; }

  void put_marker(std::uint8_t code) { put_u16(0xFF00 | code); }

  /// Returns the segment's body, for patching.
  std::uint8_t* put_segment(std::uint8_t code, Bytes body) {
    put_marker(code);
    put_u16(body.size() + 2);
    return put(body);
  }

  void put_table(int name, const HuffmanTable& table) {
    put_marker(marker::huffman_tables);
    put_u16(table.specification().size() + 3);
    *next_++ = name;
    put(table.specification());
  }

  /// Follows each 0xFF with a zero, so that it is not taken for a marker.
  void put_stuffed(Bytes data) {
    while (const void* found = std::memchr(data.data(), 0xFF, data.size())) {
      const std::size_t count = static_cast<const std::uint8_t*>(found) - data.data() + 1;
      put(data.first(count));
      *next_++ = 0;
      data = data.subspan(count);
    }
    put(data);
  }

 private:
  void put_u16(std::size_t value) {
    *next_++ = value >> 8;
    *next_++ = value;
  }

  std::uint8_t* put(Bytes bytes) {
    return std::exchange(next_, std::ranges::copy(bytes, next_).out);
  }

  std::uint8_t* start_;
  std::uint8_t* next_;
};

std::size_t most_header_bytes(const JpegHeader& header) {
  constexpr std::size_t table_bytes = 5 + 16 + 256;
  std::size_t bytes = 4 + header.frame_segment.size() + header.scan_segment.size();
  for (const Bytes segment : header.colour_segments) bytes += segment.size();
  return bytes + 2 * table_bytes * header.grid.components;
}

void write_header(FileWriter& file, const JpegHeader& header, const ScanWalker& walker, Size size) {
  file.put_marker(marker::start_of_image);
  for (const Bytes segment : header.colour_segments) {
    if (segment.empty()) break;
    const Bytes body = segment.subspan(4);
    const bool is_note = segment[1] != marker::quantisation_tables;
    file.put_segment(segment[1], is_note ? body.first(std::min(body.size(), note_bytes)) : body);
  }
  std::uint8_t* frame = file.put_segment(header.frame_segment[1], header.frame_segment.subspan(4));
  frame[1] = size.height >> 8;
  frame[2] = size.height;
  frame[3] = size.width >> 8;
  frame[4] = size.width;
  for (int component = 0; component < header.grid.components; ++component) {
    if (walker.slot(component) != component) continue;
    file.put_table(component, walker.dc_table(component));
    file.put_table(0x10 | component, walker.ac_table(component));
  }
  std::uint8_t* scan = file.put_segment(marker::start_of_scan, header.scan_segment.subspan(4));
  for (int component = 0; component < header.grid.components; ++component) {
    scan[2 + 2 * component] = 0x11 * walker.slot(component);
  }
}

bool write_difference(BitWriter& writer, const HuffmanTable& table, int difference) {
  const int size = std::bit_width(static_cast<unsigned>(std::abs(difference)));
  if (size > 15 || table.code(size).length == 0) return false;
  const HuffmanTable::Code code = table.code(size);
  const std::uint64_t value = difference < 0 ? difference + (1 << size) - 1 : difference;
  writer.write(std::uint64_t{code.bits} << size | value, code.length + size);
  return true;
}

/// Only each component's first DC difference depends on what came before; the rest is copied.
bool write_run(BitWriter& writer, const McuGrid& grid, const ScanWalker& walker, ScanBits bits,
               const ScanRun& run, const ScanCursor& before) {
  std::uint64_t bit = run.begin.bit;
  for (int component = 0; component < grid.components; ++component) {
    const int term = run.begin.dc[component] + walker.read_dc(bits, bit, component);
    if (!write_difference(writer, walker.dc_table(component), term - before.dc[component])) {
      return false;
    }
    if (component + 1 == grid.components) break;
    const std::uint64_t unchanged = bit;
    for (int block = 0; block < grid.blocks[component]; ++block) {
      if (block > 0) walker.read_dc(bits, bit, component);
      walker.skip_ac(bits, bit, component);
    }
    writer.copy(bits.data, unchanged, bit);
  }
  writer.copy(bits.data, bit, run.end.bit);
  return true;
}

}  // namespace

Bytes splice(const JpegHeader& header, const ScanWalker& walker, ScanBits bits,
             std::span<const ScanRun> runs, Size size, Scratch& scratch) {
  std::uint64_t most_bits = 0;
  for (const ScanRun& run : runs) most_bits += run.end.bit - run.begin.bit + 32 * most_components;
  const auto joined = scratch.allocate<std::uint8_t>(most_bits / 8 + 16);
  BitWriter writer(joined.data());
  ScanCursor before;
  for (const ScanRun& run : runs) {
    if (!write_run(writer, header.grid, walker, bits, run, before)) return {};
    before = run.end;
  }
  const Bytes data(joined.data(), writer.finish());

  FileWriter file(scratch.allocate<std::uint8_t>(most_header_bytes(header) + 2 * data.size()));
  write_header(file, header, walker, size);
  file.put_stuffed(data);
  file.put_marker(marker::end_of_image);
  return file.written();
}

}  // namespace headrace::detail
