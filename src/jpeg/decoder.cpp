#include "src/jpeg/decoder.h"

#include "src/jpeg/block_decoder.h"
#include "src/jpeg/partial_decode.h"
#include "src/jpeg/scan.h"

namespace headrace::detail {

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
  return decode_blocks(header.format, window, read_mcus, scratch);
}

}  // namespace headrace::detail
