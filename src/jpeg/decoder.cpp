#include "src/jpeg/decoder.h"

#include "src/jpeg/partial_decode.h"
#include "src/jpeg/splice.h"

namespace headrace::detail {
namespace {

/// A splice passes the MCUs before the window quickly, but parses those inside it twice.
bool is_worth_splicing(const McuGrid& grid, const Window& window) {
  const Window mcus = grid.mcus_for(window);
  const std::int64_t inside = mcus.size().area();
  const std::int64_t passed = std::int64_t{mcus.rows.end} * grid.count().width - inside;
  return passed > 16 + inside / 2;
}

}  // namespace

ImageView JpegDecoder::decode(const JpegHeader& header, const Window& window, Scratch& scratch) {
  if (is_worth_splicing(header.grid, window)) {
    if (const auto pixels = decode_spliced(header, window, scratch)) return *pixels;
  }
  return decode_partially(header.file, header.grid, window, scratch);
}

std::optional<ImageView> JpegDecoder::decode_spliced(const JpegHeader& header, const Window& window,
                                                     Scratch& scratch) {
  if (!header.is_simple || !walker_.prepare(header)) return std::nullopt;
  const std::optional<Scan> scan = Scan::unstuff(header, scratch);
  if (!scan) return std::nullopt;
  const Window mcus = header.grid.mcus_for(window);
  const auto runs = scan->find_runs(mcus, walker_, scratch);
  if (runs.empty()) return std::nullopt;

  const Window covered = header.grid.pixels_of(mcus);
  McuGrid grid = header.grid;
  grid.image = covered.size();
  const Bytes file = splice(header, walker_, scan->bits(), runs, grid.image, scratch);
  if (file.empty()) return std::nullopt;
  const Window within = window.shifted(-covered.rows.begin, -covered.columns.begin);
  return decode_partially(file, grid, within, scratch);
}

}  // namespace headrace::detail
