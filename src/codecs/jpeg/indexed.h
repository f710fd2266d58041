#pragma once

#include <optional>
#include <span>

#include "src/codecs/jpeg/header.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// A JPEG's coefficients, cut into tiles that decode alone, or only some of those tiles. They are
/// coded with the standard Huffman tables. docs/pack-format.md specifies a tile's bytes.
struct IndexedJpeg {
  /// A tile's size, in MCUs.
  static constexpr Size tile_size{1, 32};

  const JpegFormat* format = nullptr;
  /// The MCUs from one of a tile's entry points to the next.
  int spacing = 1;
  /// Which tiles are here.
  Window present;
  /// Column by column. `scan_padding` readable bytes must follow any that could be damaged.
  std::span<const Bytes> tiles;

  Bytes tile(int row, int column) const {
    return tiles[std::size_t{1} * (column - present.columns.begin) * present.rows.length() +
                 (row - present.rows.begin)];
  }

  /// The tiles that a window of pixels needs.
  static Window tiles_for(const McuGrid& grid, const Window& window) {
    return cells_under(grid.mcus_for(window), tile_size);
  }
};

/// Indexes a whole JPEG without loss, in scratch memory. Nothing, if it is of an uncommon kind or
/// is damaged.
std::optional<IndexedJpeg> index_jpeg(const JpegHeader& header, Scratch& scratch);

/// Decodes a part whose tiles are present, as `JpegDecoder` would the original. Throws
/// `BadImage`.
ImageView decode_indexed(const IndexedJpeg& jpeg, const JpegPart& part, Scratch& scratch);

}  // namespace headrace::detail
