#include "src/codecs/jpeg/decoder.h"

#include <algorithm>

#include <libdeflate.h>

#include "src/codecs/jpeg/block_decoder.h"
#include "src/codecs/jpeg/libjpeg.h"
#include "src/codecs/jpeg/partial_decode.h"

namespace headrace::detail {
namespace {

/// Where each of libjpeg's coefficients, which lie row by row, is from its block's start.
constexpr std::array<std::uint8_t, DCTSIZE2> places_by_row = [] {
  std::array<std::uint8_t, DCTSIZE2> places{};
  for (int i = 0; i < DCTSIZE2; ++i) places[i] = coefficient_place(i / DCTSIZE, i % DCTSIZE);
  return places;
}();

/// Once its scans are read, libjpeg has the tables that a header which is not simple lacks.
JpegFormat with_tables(JpegFormat format, Decompressor& jpeg) {
  for (int component = 0; component < format.grid.components; ++component) {
    const JQUANT_TBL* table = jpeg->comp_info[component].quant_table;
    for (int i = 0; i < DCTSIZE2; ++i) {
      const auto by_row = std::ranges::find(places_by_row, coefficient_places[i]);
      // A component that no scan has is all zero.
      format.quantisation[component][i] =
          table == nullptr ? 0 : table->quantval[by_row - places_by_row.begin()];
    }
  }
  return format;
}

/// libjpeg finds a common JPEG's coefficients, but does not transform them, because a reduced part
/// must have the pixels that the indexed file gives.
ImageView decode_coefficients(const JpegHeader& header, const JpegPart& part, Damage damage,
                              Scratch& scratch) {
  Decompressor jpeg(header.file, damage);
  // libjpeg would go on to refuse a stray marker, which it never reaches when it makes the pixels.
  if (damage == Damage::accepted && !jpeg.has_several_scans()) jpeg.end_with_first_scan();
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
  const JpegFormat format = with_tables(header.format, jpeg);
  BlockDecoder blocks(format, part, 1, scratch);
  const auto [rows, columns] = blocks.mcus();
  const CoefficientRows coefficients = blocks.coefficients(0);
  for (int row = rows.begin; row < rows.end; ++row) {
    const int down = grid.mcu.height / DCTSIZE;
    const int across = grid.mcu.width / DCTSIZE;
    for (int i = 0; i < down; ++i) {
      copy_blocks(0, row * down + i, columns.begin * across, columns.length() * across,
                  coefficients.luma[i]);
    }
    for (int i = 1; i < grid.components; ++i) {
      copy_blocks(i, row, columns.begin, columns.length(), coefficients.chroma[i - 1]);
    }
    blocks.transform(0, row);
  }
  return blocks.finish(scratch);
}

bool decode_rows(const EntropyDecoder& decoder, Scan& scan, BlockDecoder& blocks) {
  const auto [rows, columns] = blocks.mcus();
  for (int row = rows.begin; row < rows.end; ++row) {
    if (!scan.read(decoder, row, columns, blocks.coefficients(0))) return false;
    blocks.transform(0, row);
  }
  return scan.finish(decoder);
}

bool decode_rows_interleaved(const EntropyDecoder& decoder, const Scan& scan, BlockDecoder& blocks,
                             Scratch& scratch) {
  std::array<Scan, interleaved_streams> scans;
  scans.fill(scan);
  const auto find_run = [&](int stream, int row, Range columns) {
    const std::int64_t mcu = std::int64_t{row} * decoder.grid.count().width + columns.begin;
    return scans[stream].lend(decoder, mcu, columns.length());
  };
  return decode_interleaved(decoder, scan.jump_spacing(), find_run, blocks, scratch);
}

}  // namespace

ImageView JpegDecoder::decode(const JpegHeader& header, const JpegPart& part, JpegCheck& check,
                              Scratch& scratch) {
  if (std::optional<Scan> scan = open_scan(header, scratch)) {
    if (const auto pixels = decode_scan(header, part, *scan, check, scratch)) return *pixels;
    if (check.damage == Damage::refused) fail_as_damaged(find_damage(header, scratch));
  }
  if (part.reduction > 1) return decode_coefficients(header, part, check.damage, scratch);
  return decode_partially(header, part.window, scratch, check.damage);
}

std::string_view JpegDecoder::find_damage(const JpegHeader& header, Scratch& scratch) {
  std::optional<Scan> scan = open_scan(header, scratch);
  if (!scan || scan->finish({tables_, header.format.grid})) return {};
  return scan->damage();
}

std::optional<Scan> JpegDecoder::open_scan(const JpegHeader& header, Scratch& scratch) {
  if (!header.is_simple) return std::nullopt;
  const auto tables = std::span(header.tables).first(header.format.grid.components);
  return tables_.assign(tables) ? Scan::unstuff(header, scratch) : std::nullopt;
}

std::optional<ImageView> JpegDecoder::decode_scan(const JpegHeader& header, const JpegPart& part,
                                                  Scan& scan, JpegCheck& check,
                                                  Scratch& scratch) const {
  CheckedJpeg checked{libdeflate_crc32(0, header.file.data(), header.file.size()), {}};
  if (check.result && check.result->checksum == checked.checksum) {
    checked = *check.result;
    scan.use_entry_points(checked.entry_points);
  } else {
    checked.entry_points = scan.note_entry_points(check.room, scratch);
  }
  const EntropyDecoder decoder{tables_, header.format.grid};
  const Window mcus = decoder.grid.mcus_for(part.at_full_scale(decoder.grid.image));
  const bool interleaves = suits_interleaving(decoder.grid, mcus, scan.jump_spacing());
  BlockDecoder blocks(header.format, part, interleaves ? interleaved_streams : 1, scratch);
  const bool is_sound = interleaves ? decode_rows_interleaved(decoder, scan, blocks, scratch)
                                    : decode_rows(decoder, scan, blocks);
  if (!is_sound) return std::nullopt;
  check.result = checked;
  return blocks.finish(scratch);
}

}  // namespace headrace::detail
