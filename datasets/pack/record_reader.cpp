#include "datasets/pack/record_reader.h"

#include <algorithm>
#include <cstring>

#include "headrace/literals.h"
#include "src/base/core/elements.h"
#include "src/codecs/jpeg/entropy.h"
#include "src/codecs/jpeg/indexed.h"
#include "src/image/bad_image.h"
#include "src/image/shape.h"
#include "src/stream/declarations.h"

namespace headrace::detail {
namespace {

/// Reading through a gap this wide is quicker than another read.
constexpr std::uint64_t widest_gap = 4_KiB;

class RecordReader {
 public:
  RecordReader(const ByteSource& file, const RecordPlace& place, const SourceSpec& spec,
               const Fetch& fetch, Bytes head)
      : file_(file), place_(place), spec_(spec), fetch_(&fetch), head_(head) {
    expect(checksum(head_.rest()) == place.head_checksum, "its record's checksum is wrong");
  }

  Record read() {
    switch (static_cast<RecordKind>(head_.get<std::uint8_t>())) {
      case RecordKind::bad:
        throw BadImage(std::string(marked_bad).append(head_.rest().begin(), head_.rest().end()));
      case RecordKind::array:
        return read_array();
      case RecordKind::image_file:
        expect_picture();
        return EncodedImage{head_.rest()};
      case RecordKind::pixel_tiles:
        return read_pixels();
      case RecordKind::indexed_jpeg:
        return read_jpeg();
    }
    throw PackDamage("its record is of an unknown kind");
  }

 private:
  /// A copy that reads through `fetch`, for use after the call that made this reader has returned.
  RecordReader with(const Fetch& fetch) const {
    RecordReader later = *this;
    later.fetch_ = &fetch;
    return later;
  }

  /// Reads a shape, which must fit the source's and account for exactly `bytes`.
  std::span<const std::int64_t> read_shape(std::uint64_t bytes) {
    const auto shape = fetch_->scratch().allocate<std::int64_t>(spec_.shape.size());
    std::uint64_t product = size_of(spec_.dtype);
    for (std::int64_t& length : shape) {
      length = head_.get<std::int64_t>();
      expect(length >> 32 == 0 && !__builtin_mul_overflow(product, length, &product),
             "its shape is impossible");
    }
    expect(fits(spec_.shape, shape) && product == bytes, "its shape does not match its data");
    return shape;
  }

  void expect_picture() const {
    expect(may_be_decoded(spec_), "it is an image, and its source is not");
  }

  Record read_array() {
    const auto shape = read_shape(head_.rest().size() - sizeof(std::int64_t) * spec_.shape.size());
    return ArrayRecord{std::as_bytes(head_.rest()).data(), shape};
  }

  Record read_pixels() {
    const std::size_t rank = spec_.shape.size();
    expect(spec_.dtype == DType::uint8 && (rank == 2 || rank == 3),
           "it is an image, and its source is not");
    const auto shape = read_shape(place_.body_bytes);
    const Size size = image_size(shape);
    const Size tile{head_.get<std::uint16_t>(), head_.get<std::uint16_t>()};
    expect(tile.area() > 0 && place_.body_bytes > 0 && channels_of(shape) >> 31 == 0 &&
               std::max(size.height, size.width) >> 30 == 0,
           "its tiles are impossible");
    const auto read_window = [head = *this, shape, tile](const Window& window, const Fetch& fetch) {
      return head.with(fetch).read_pixels(shape, tile, window);
    };
    return unread_image(shape, size, 1, read_window, fetch_->scratch());
  }

  Record read_pixels(std::span<const std::int64_t> shape, Size tile, const Window& window) const {
    const Size size = image_size(shape);
    const Window wanted = cells_under(window, tile);
    const auto tiles = read_tiles(cells_in(size, tile), wanted);
    if (!tiles) return Pending{};
    const Bytes* next = tiles->data();

    const Window area = area_of(wanted, tile, size);
    const auto channels = static_cast<int>(channels_of(shape));
    const auto pixels = fetch_->scratch().allocate<std::uint8_t>(channels * area.size().area());
    for (int column = wanted.columns.begin; column < wanted.columns.end; ++column) {
      for (int row = wanted.rows.begin; row < wanted.rows.end; ++row) {
        const Window part = area_of({{row, row + 1}, {column, column + 1}}, tile, size);
        paste(*next++, channels, part.within(area), pixels, area.size());
      }
    }
    return PixelWindow{shape, area, ImageView::planar(pixels.data(), channels, area.size())};
  }

  static void paste(Bytes tile, int channels, const Window& part, std::span<std::uint8_t> pixels,
                    Size size) {
    expect(std::ssize(tile) == channels * part.size().area(), "a tile has the wrong size");
    const std::uint8_t* line = tile.data();
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      for (int row = part.rows.begin; row < part.rows.end; ++row, line += part.columns.length()) {
        std::memcpy(&pixels[(channel * size.height + row) * size.width + part.columns.begin], line,
                    part.columns.length());
      }
    }
  }

  Record read_jpeg() {
    expect_picture();
    JpegFormat& format = fetch_->scratch().allocate<JpegFormat>(1)[0];
    McuGrid& grid = format.grid;
    grid.image = {head_.get<std::uint16_t>(), head_.get<std::uint16_t>()};
    grid.mcu = {head_.get<std::uint8_t>(), head_.get<std::uint8_t>()};
    grid.components = head_.get<std::uint8_t>();
    format.orientation = head_.get<std::uint8_t>();
    const int spacing = head_.get<std::uint8_t>();
    expect(grid.is_common() && grid.image.area() <= most_pixels && spacing > 0 &&
               format.orientation >= 1 && format.orientation <= 8,
           "its JPEG's format is impossible");
    const Bytes tables = head_.get_bytes(grid.components, sizeof(format.quantisation[0]));
    std::memcpy(format.quantisation.data(), tables.data(), tables.size());

    const auto read_window = [head = *this, &format, spacing](const Window& window,
                                                              const Fetch& fetch) -> Record {
      const Window wanted = IndexedJpeg::tiles_for(format.grid, window);
      const Size count = cells_in(format.grid.count(), IndexedJpeg::tile_size);
      const auto tiles = head.with(fetch).read_tiles(count, wanted);
      if (!tiles) return Pending{};
      return &fetch.scratch().keep(IndexedJpeg{&format, spacing, wanted, *tiles});
    };
    return unread_image({}, grid.image, format.orientation, read_window, fetch_->scratch());
  }

  /// Where a tile starts in the body; tile `count` is the end of the last.
  std::uint32_t tile_start(std::size_t tile) const {
    return tile == 0
               ? 0
               : load_little_endian<std::uint32_t>(&head_.rest()[(tile - 1) * tile_line_bytes]);
  }

  /// Tiles lie column by column, so each column of a window is one read, or a part of one.
  std::optional<std::span<const Bytes>> read_tiles(Size count, const Window& wanted) const {
    expect(std::ssize(head_.rest()) == count.area() * std::int64_t{tile_line_bytes},
           "its list of tiles has the wrong size");
    const auto number = [&](int row, int column) {
      return std::size_t{1} * column * count.height + row;
    };
    const auto tiles = fetch_->scratch().allocate<Bytes>(wanted.size().area());
    auto next = tiles.begin();
    for (int column = wanted.columns.begin; column < wanted.columns.end;) {
      int last = column;
      while (last + 1 < wanted.columns.end && tile_start(number(wanted.rows.begin, last + 1)) -
                                                      tile_start(number(wanted.rows.end, last)) <=
                                                  widest_gap) {
        ++last;
      }
      const std::uint32_t begin = tile_start(number(wanted.rows.begin, column));
      const std::uint32_t end = tile_start(number(wanted.rows.end, last));
      expect(begin <= end && end <= place_.body_bytes, "a tile lies outside its record");
      const std::size_t size = end - begin;
      const auto bytes = fetch_->scratch().allocate<std::uint8_t>(size + scan_padding).first(size);
      if (!fetch_->read(file_, place_.offset + place_.head_bytes + begin, bytes))
        return std::nullopt;
      for (; column <= last; ++column) {
        for (int row = wanted.rows.begin; row < wanted.rows.end; ++row) {
          *next++ = checked_tile(number(row, column), bytes, begin);
        }
      }
    }
    return tiles;
  }

  /// `bytes` are the body's from `offset` on.
  Bytes checked_tile(std::size_t number, Bytes bytes, std::uint32_t offset) const {
    const std::uint32_t begin = tile_start(number) - offset;
    const std::uint32_t end = tile_start(number + 1) - offset;
    expect(begin <= end && end <= bytes.size(), "a tile lies outside its record");
    const Bytes tile = bytes.subspan(begin, end - begin);
    const auto stored =
        load_little_endian<std::uint32_t>(&head_.rest()[number * tile_line_bytes + 4]);
    expect(stored == static_cast<std::uint32_t>(checksum(tile)), "a tile's checksum is wrong");
    return tile;
  }

  const ByteSource& file_;
  const RecordPlace& place_;
  const SourceSpec& spec_;
  const Fetch* fetch_;
  ByteReader head_;
};

}  // namespace

Record read_record(const ByteSource& file, const RecordPlace& place, const SourceSpec& spec,
                   const Fetch& fetch) {
  const std::optional<Bytes> head = fetch.read({&file, place.offset, place.head_bytes});
  return head ? RecordReader(file, place, spec, fetch, *head).read() : Pending{};
}

}  // namespace headrace::detail
