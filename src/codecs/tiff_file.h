#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "src/base/core/bytes.h"
#include "src/image/view.h"

struct tiff;

namespace headrace::detail {

/// The first page of a TIFF in memory, read by libtiff, which is loaded on first use and kept from
/// printing. Every failure is a `BadImage`.
class TiffFile {
 public:
  /// The tags that say what the pixels are and where. A strip counts as a tile of the whole width.
  struct Layout {
    Size size;
    Size tile;
    std::uint16_t bits = 0;
    std::uint16_t samples = 0;
    std::uint16_t photometric = 0;
    std::uint16_t sample_format = 0;
    std::uint16_t orientation = 0;
    /// Whether the first sample after those of the color, if there is one, is alpha.
    bool names_alpha = false;
    /// Whether the colors have been multiplied by that alpha.
    bool is_premultiplied = false;
    /// Whether each sample has tiles of its own.
    bool is_planar = false;
  };

  explicit TiffFile(Bytes file);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile();

  const Layout& layout() const { return layout_; }

  /// The red, green and blue of each of the `1 << bits` indices.
  std::array<const std::uint16_t*, 3> color_map() const;

  /// Decodes the tile whose corner is given. Samples of several bytes come in the machine's byte
  /// order.
  void read_tile(int row, int column, int plane, std::span<std::uint8_t> buffer);

  /// Has libtiff convert the whole page, as stored, to pixels with red in the lowest byte.
  void read_converted(std::span<std::uint32_t> pixels);

 private:
  struct Callbacks;

  TiffFile() = default;
  void read_layout();
  void check(bool succeeded) const;

  Bytes file_;
  std::uint64_t position_ = 0;
  bool is_decoding_ = false;
  /// Whether the file has samples beyond its colors without a tag that says what they are.
  bool has_unnamed_samples_ = false;
  /// Whether libtiff has reported a loss that it would carry on from.
  bool is_damaged_ = false;
  std::array<char, 200> message_{};
  tiff* handle_ = nullptr;
  Layout layout_;
};

}  // namespace headrace::detail
