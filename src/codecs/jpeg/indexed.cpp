#include "src/codecs/jpeg/indexed.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "src/base/core/little_endian.h"
#include "src/codecs/jpeg/block_decoder.h"
#include "src/codecs/jpeg/decoder.h"
#include "src/codecs/jpeg/transcode.h"
#include "src/image/bad_image.h"
#include "src/system/threads/made_once.h"

namespace headrace::detail {
namespace {

constexpr int tile_width = IndexedJpeg::tile_size.width;

/// An entry point: a bit's offset, and each component's DC term before it.
std::size_t entry_bytes(const McuGrid& grid) {
  return sizeof(std::uint32_t) + grid.components * sizeof(std::int16_t);
}

std::size_t index_bytes(const McuGrid& grid, int spacing, int tile_column) {
  const int mcus = std::min(tile_width, grid.count().width - tile_column * tile_width);
  return (mcus + spacing - 1) / spacing * entry_bytes(grid);
}

const ScanTables& standard_tables() {
  return made_once([] {
    auto* made = new ScanTables;
    made->assign(standard_huffman_tables());
    return made;
  });
}

bool is_ready_to_index(const JpegHeader& header) {
  const auto same = [](const HuffmanSpecification& left, const HuffmanSpecification& right) {
    return std::ranges::equal(left.dc, right.dc) && std::ranges::equal(left.ac, right.ac);
  };
  const auto used = std::span(header.tables).first(std::min(header.format.grid.components, 3));
  return header.is_simple && header.restart_interval == 0 &&
         std::equal(used.begin(), used.end(), standard_huffman_tables().begin(), same);
}

/// The closest entry points that add no more than a seventh to the data.
int choose_spacing(const McuGrid& grid, std::size_t scan_bytes) {
  int spacing = 1;
  while (spacing < tile_width &&
         7 * entry_bytes(grid) * grid.count().area() > scan_bytes * spacing) {
    spacing *= 2;
  }
  return spacing;
}

/// Walks one tile's MCUs, and writes the tile at `next`. Empty if the data is damaged.
Bytes write_tile(const McuGrid& grid, int spacing, int row, int column, Scan& scan,
                 std::uint8_t* next) {
  const ScanCursor& cursor = scan.cursor();
  const std::uint8_t* start = next;
  const std::uint64_t first_byte = cursor.bit / 8;
  const int end = std::min((column + 1) * tile_width, grid.count().width);
  for (int mcu = column * tile_width; mcu < end; mcu += spacing) {
    next = store_little_endian<std::uint32_t>(cursor.bit - 8 * first_byte, next);
    for (int i = 0; i < grid.components; ++i) next = store_little_endian(cursor.dc[i], next);
    const std::int64_t stop = std::int64_t{row} * grid.count().width + std::min(mcu + spacing, end);
    if (!scan.skip_to({standard_tables(), grid}, stop)) return {};
  }
  return {start, std::copy(cursor.data + first_byte, cursor.data + (cursor.bit + 7) / 8, next)};
}

std::optional<IndexedJpeg> cut_into_tiles(const JpegHeader& header, int orientation, Scan& scan,
                                          Scratch& scratch) {
  const ScanCursor& cursor = scan.cursor();
  JpegFormat& format = scratch.allocate<JpegFormat>(1)[0];
  format = header.format;
  format.orientation = orientation;
  const McuGrid& grid = format.grid;
  const int spacing = choose_spacing(grid, cursor.end_bit / 8);
  const Size count = cells_in(grid.count(), IndexedJpeg::tile_size);

  const auto tiles = scratch.allocate<Bytes>(count.area());
  // Neighbouring tiles may share a byte.
  const std::size_t most_bytes =
      cursor.end_bit / 8 + tiles.size() * (index_bytes(grid, spacing, 0) + 1);
  std::uint8_t* next = scratch.allocate<std::uint8_t>(most_bytes + scan_padding).data();
  for (int row = 0; row < count.height; ++row) {
    for (int column = 0; column < count.width; ++column) {
      const Bytes tile = write_tile(grid, spacing, row, column, scan, next);
      if (tile.empty()) return std::nullopt;
      tiles[std::size_t{1} * column * count.height + row] = tile;
      next += tile.size();
    }
  }
  return IndexedJpeg{&format, spacing, Window::whole(count), tiles};
}

/// A cursor at the entry point at or before an MCU. Nothing, if the tile is too short for it.
std::optional<ScanCursor> entry_before(const IndexedJpeg& jpeg, int row, int mcu) {
  const McuGrid& grid = jpeg.format->grid;
  const Bytes tile = jpeg.tile(row, mcu / tile_width);
  const std::size_t index = index_bytes(grid, jpeg.spacing, mcu / tile_width);
  if (tile.size() < index) return std::nullopt;
  const std::uint8_t* entry = tile.data() + mcu % tile_width / jpeg.spacing * entry_bytes(grid);
  ScanCursor cursor{tile.data() + index, load_little_endian<std::uint32_t>(entry),
                    8 * (tile.size() - index)};
  for (int i = 0; i < grid.components; ++i) {
    cursor.dc[i] = load_little_endian<std::int16_t>(entry + sizeof(std::uint32_t) + 2 * i);
  }
  if (cursor.bit > cursor.end_bit) return std::nullopt;
  return cursor;
}

bool decode_runs(const EntropyDecoder& decoder, FindRun find_run, BlockDecoder& blocks) {
  const auto [rows, columns] = blocks.mcus();
  for (int row = rows.begin; row < rows.end; ++row) {
    for (Range rest = columns; rest.length() > 0;) {
      const auto [cursor, count] = find_run(0, row, rest);
      const Range run = Range{rest.begin, rest.begin + count}.shifted(-columns.begin);
      if (cursor == nullptr || !decoder.decode(*cursor, run, blocks.coefficients(0))) return false;
      rest.begin += count;
    }
    blocks.transform(0, row);
  }
  return true;
}

}  // namespace

std::optional<IndexedJpeg> index_jpeg(const JpegHeader& header, Scratch& scratch) {
  if (!header.is_common) return std::nullopt;
  const int orientation = header.format.orientation;
  if (is_ready_to_index(header)) {
    std::optional<Scan> scan = Scan::unstuff(header, scratch);
    if (scan) return cut_into_tiles(header, orientation, *scan, scratch);
  }
  // libjpeg lets some damage pass, and a file must not be good only when it is indexed.
  if (!std::make_unique<JpegDecoder>()->find_damage(header, scratch).empty()) return std::nullopt;
  try {
    const Bytes file = transcode_to_baseline(header.file, scratch);
    if (file.empty()) return std::nullopt;
    const JpegHeader baseline = read_jpeg_header(file);
    if (!is_ready_to_index(baseline)) return std::nullopt;
    std::optional<Scan> scan = Scan::unstuff(baseline, scratch);
    return scan ? cut_into_tiles(baseline, orientation, *scan, scratch) : std::nullopt;
  } catch (const BadImage&) {
    return std::nullopt;
  }
}

ImageView decode_indexed(const IndexedJpeg& jpeg, const JpegPart& part, Scratch& scratch) {
  const EntropyDecoder decoder{standard_tables(), jpeg.format->grid};
  std::array<ScanCursor, interleaved_streams> cursors;
  const auto find_run = [&](int stream, int row, Range columns) -> McuRun {
    const int within_tile = columns.begin % tile_width;
    const std::optional<ScanCursor> entry = entry_before(jpeg, row, columns.begin);
    if (!entry) return {};
    cursors[stream] = *entry;
    if (!decoder.skip(cursors[stream], within_tile % jpeg.spacing)) return {};
    return {&cursors[stream], std::min(columns.length(), tile_width - within_tile)};
  };
  const Window mcus = decoder.grid.mcus_for(part.at_full_scale(decoder.grid.image));
  const bool interleaves = suits_interleaving(decoder.grid, mcus, 1);
  BlockDecoder blocks(*jpeg.format, part, interleaves ? interleaved_streams : 1, scratch);
  const bool is_sound = interleaves ? decode_interleaved(decoder, 1, find_run, blocks, scratch)
                                    : decode_runs(decoder, find_run, blocks);
  if (!is_sound) throw BadImage("its indexed JPEG data is damaged");
  return blocks.finish(scratch);
}

}  // namespace headrace::detail
