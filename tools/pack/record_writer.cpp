#include "tools/pack/record_writer.h"

#include <algorithm>
#include <array>
#include <limits>

#include "headrace/literals.h"
#include "src/base/core/elements.h"
#include "src/codecs/formats.h"
#include "src/codecs/jpeg/transcode.h"
#include "src/image/bad_image.h"
#include "src/image/write_pixels.h"
#include "src/plan/cache/records.h"
#include "src/stream/declarations.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

/// A 32x32 window takes about 13 KB of these, in one or two reads.
constexpr Size pixel_tile{16, 64};

/// Up to here, one read of the whole image beats a read of its head and one of some tiles.
constexpr std::size_t largest_untiled = 16_KiB;

class RecordBuilder {
 public:
  RecordBuilder(RecordKind kind, Scratch& scratch) : scratch_(scratch) {
    fields_.put<std::uint8_t>(static_cast<std::uint8_t>(kind));
  }

  ByteWriter& fields() { return fields_; }

  void put_shape(std::span<const std::int64_t> shape) {
    for (const std::int64_t length : shape) fields_.put<std::int64_t>(length);
  }

  /// A record without tiles has all in its head, so that one read gets it.
  EncodedRecord finish_whole(Bytes payload) { return finish(payload, {}); }

  EncodedRecord finish_tiled(std::span<const Bytes> tiles) {
    std::uint64_t end = 0;
    for (const Bytes tile : tiles) {
      fields_.put<std::uint32_t>(end += tile.size());
      fields_.put<std::uint32_t>(checksum(tile));
    }
    return finish({}, tiles);
  }

 private:
  EncodedRecord finish(Bytes payload, std::span<const Bytes> tiles) {
    const std::size_t head_bytes = fields_.bytes().size() + payload.size();
    std::size_t size = sizeof(std::uint32_t) + head_bytes;
    for (const Bytes tile : tiles) size += tile.size();
    if (size > std::numeric_limits<std::uint32_t>::max()) {
      throw BadImage("it is larger than the 4 GiB that a pack's record can hold");
    }
    const auto bytes = scratch_.allocate<std::uint8_t>(size);
    std::uint8_t* head = store_little_endian<std::uint32_t>(head_bytes, bytes.data());
    std::uint8_t* next = std::ranges::copy(fields_.bytes(), head).out;
    next = std::ranges::copy(payload, next).out;
    for (const Bytes tile : tiles) next = std::ranges::copy(tile, next).out;
    return {bytes};
  }

  Scratch& scratch_;
  ByteWriter fields_;
};

EncodedRecord encode_jpeg(const IndexedJpeg& jpeg, Scratch& scratch) {
  RecordBuilder record(RecordKind::indexed_jpeg, scratch);
  ByteWriter& fields = record.fields();
  const auto& [grid, orientation, quantisation] = *jpeg.format;
  for (const int side : {grid.image.height, grid.image.width}) fields.put<std::uint16_t>(side);
  for (const int value :
       {grid.mcu.height, grid.mcu.width, grid.components, orientation, jpeg.spacing}) {
    fields.put<std::uint8_t>(value);
  }
  for (const auto& table : std::span(quantisation).first(grid.components)) {
    for (const std::uint16_t step : table) fields.put<std::uint16_t>(step);
  }
  return record.finish_tiled(jpeg.tiles);
}

EncodedRecord encode_pixels(const PixelWindow& image, Scratch& scratch) {
  const ImageView& pixels = image.pixels;
  const auto copy = scratch.allocate<std::uint8_t>(pixels.channels * pixels.size.area());
  const bool is_tiled = copy.size() > largest_untiled;
  RecordBuilder record(is_tiled ? RecordKind::pixel_tiles : RecordKind::array, scratch);
  record.put_shape(image.shape);
  if (!is_tiled) {
    if (!copy.empty()) write_pixels(pixels, copy.data());
    return record.finish_whole(copy);
  }
  for (const int side : {pixel_tile.height, pixel_tile.width})
    record.fields().put<std::uint16_t>(side);
  const Size count = cells_in(pixels.size, pixel_tile);
  std::vector<Bytes> tiles;
  std::uint8_t* next = copy.data();
  for (int column = 0; column < count.width; ++column) {
    for (int row = 0; row < count.height; ++row) {
      const Window area = area_of({{row, row + 1}, {column, column + 1}}, pixel_tile, pixels.size);
      write_pixels(pixels.cropped(area), next);
      next += tiles.emplace_back(next, pixels.channels * area.size().area()).size();
    }
  }
  return record.finish_tiled(tiles);
}

EncodedRecord encode_array(const ArrayRecord& array, DType dtype, Scratch& scratch) {
  RecordBuilder record(RecordKind::array, scratch);
  record.put_shape(array.shape);
  const std::size_t bytes = byte_count(dtype, Shape(array.shape.begin(), array.shape.end()));
  return record.finish_whole({reinterpret_cast<const std::uint8_t*>(array.data), bytes});
}

/// A JPEG that could not be indexed would lose pixels and gain nothing.
bool suits_jpeg(const ImageView& image) {
  return McuGrid{image.size, {16, 16}, image.channels}.is_common() &&
         image.size.area() <= most_pixels;
}

}  // namespace

EncodedRecord encode_record(const Record& record, const SourceSpec& spec,
                            std::optional<int> jpeg_quality, Damage damage, Scratch& scratch) {
  const DType dtype = spec.dtype;
  const Record stored = indexed_if_possible(record, scratch);
  if (const auto* jpeg = std::get_if<const IndexedJpeg*>(&stored))
    return encode_jpeg(**jpeg, scratch);
  if (const auto* file = std::get_if<EncodedImage>(&stored)) {
    // The file is kept as it is, so a pipeline can still ask for its alpha or its low bits.
    verify_image(file->bytes, scratch, is_pixel_map(spec) ? usual_form(spec) : lossy_rgb, damage);
    return RecordBuilder(RecordKind::image_file, scratch).finish_whole(file->bytes);
  }
  const std::size_t rank = shape_of(stored).size();
  if (dtype != DType::uint8 || rank < 2 || rank > 3) {
    return encode_array(std::get<ArrayRecord>(stored), dtype, scratch);
  }
  const PixelWindow image = pixel_window(stored);
  if (jpeg_quality && suits_jpeg(image.pixels)) {
    const EncodedImage file{encode_baseline(image.pixels, *jpeg_quality, scratch)};
    return encode_record(file, spec, std::nullopt, damage, scratch);
  }
  return encode_pixels(image, scratch);
}

Record without_orientation(const Record& record, const SourceSpec& spec, Damage damage,
                           Scratch& scratch) {
  const Record stored = indexed_if_possible(record, scratch);
  if (const auto* indexed = std::get_if<const IndexedJpeg*>(&stored)) {
    IndexedJpeg jpeg = **indexed;
    JpegFormat format = *jpeg.format;
    format.orientation = 1;
    jpeg.format = &scratch.keep(format);
    return &scratch.keep(jpeg);
  }
  const auto* file = std::get_if<EncodedImage>(&stored);
  if (file == nullptr || read_image_header(file->bytes, scratch).orientation == 1) return stored;
  const ImageView pixels = verify_image(file->bytes, scratch, usual_form(spec), damage).pixels;
  const auto& lengths = scratch.keep(
      std::array<std::int64_t, 3>{pixels.channels, pixels.size.height, pixels.size.width});
  const auto shape = std::span(lengths).last(spec.shape.size());
  if (spec.dtype == DType::uint8) return PixelWindow{shape, Window::whole(pixels.size), pixels};
  return ArrayRecord{reinterpret_cast<const std::byte*>(pixels.origin), shape};
}

EncodedRecord encode_bad_record(std::string_view cause, Scratch& scratch) {
  return RecordBuilder(RecordKind::bad, scratch)
      .finish_whole({reinterpret_cast<const std::uint8_t*>(cause.data()), cause.size()});
}

}  // namespace headrace::detail
