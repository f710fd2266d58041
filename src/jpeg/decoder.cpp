#include "src/jpeg/decoder.h"

#include "src/jpeg/block_decoder.h"
#include "src/jpeg/libjpeg.h"
#include "src/jpeg/partial_decode.h"
#include "src/jpeg/scan.h"

namespace headrace::detail {
namespace {

/// Where each of libjpeg's coefficients, which lie row by row, is from its block's start.
constexpr std::array<std::uint8_t, DCTSIZE2> places_by_row = [] {
  std::array<std::uint8_t, DCTSIZE2> places{};
  for (int i = 0; i < DCTSIZE2; ++i) places[i] = coefficient_place(i / DCTSIZE, i % DCTSIZE);
  return places;
}();

/// libjpeg finds the coefficients, but does not transform them: damaged ones can overflow, and its
/// pixels would then differ from those of a window that ends before the damage is noticed.
std::optional<ImageView> decode_damaged(const JpegHeader& header, const Window& window,
                                        Scratch& scratch) {
  Decompressor jpeg(header.file, Damage::ignored);
  scratch.charge(jpeg.coefficient_bytes());
  jvirt_barray_ptr* arrays = nullptr;
  jpeg.guard([&] { arrays = jpeg_read_coefficients(jpeg.get()); });
  const auto copy_blocks = [&](int component, int row, int first, int count, std::int16_t* to) {
    JBLOCKROW from = nullptr;
    jpeg.guard([&] {
      from = *jpeg->mem->access_virt_barray(reinterpret_cast<j_common_ptr>(jpeg.get()),
                                            arrays[component], row, 1, FALSE);
    });
    for (int block = 0; block < count; ++block) {
      for (int i = 0; i < DCTSIZE2; ++i)
        to[block_start(block) + places_by_row[i]] = from[first + block][i];
    }
  };
  const McuGrid& grid = header.format.grid;
  const auto read_mcus = [&](int row, Range columns, const CoefficientRows& coefficients) {
    const int down = grid.mcu.height / DCTSIZE;
    const int across = grid.mcu.width / DCTSIZE;
    for (int i = 0; i < down; ++i) {
      copy_blocks(0, row * down + i, columns.begin * across, columns.length() * across,
                  coefficients.luma[i]);
    }
    for (int i = 1; i < grid.components; ++i) {
      copy_blocks(i, row, columns.begin, columns.length(), coefficients.chroma[i - 1]);
    }
    return true;
  };
  return decode_blocks(header.format, window, read_mcus, scratch);
}

}  // namespace

ImageView JpegDecoder::decode(const JpegHeader& header, const Window& window, Scratch& scratch) {
  if (const auto pixels = decode_simple(header, window, scratch)) return *pixels;
  return decode_partially(header, window, scratch);
}

std::optional<ImageView> JpegDecoder::decode_simple(const JpegHeader& header, const Window& window,
                                                    Scratch& scratch) {
  if (!header.is_simple) return std::nullopt;
  const McuGrid& grid = header.format.grid;
  if (!tables_.assign(std::span(header.tables).first(grid.components))) return std::nullopt;
  std::optional<Scan> scan = Scan::unstuff(header, scratch);
  if (!scan) return std::nullopt;
  const auto read_mcus = [&](int row, Range columns, const CoefficientRows& coefficients) {
    return scan->read({tables_, grid}, row, columns, coefficients);
  };
  if (const auto pixels = decode_blocks(header.format, window, read_mcus, scratch)) return pixels;
  return decode_damaged(header, window, scratch);
}

}  // namespace headrace::detail
