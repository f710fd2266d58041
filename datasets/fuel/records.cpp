#include "datasets/fuel/records.h"

#include <algorithm>

#include "src/image/shape.h"

namespace headrace::detail::fuel {
namespace {

/// Reading this much between two channels' rows costs no more than a second read would.
constexpr std::int64_t widest_gap_read = 16 << 10;

/// An example's reads follow one another, so more channels than this are read in one piece.
constexpr int most_reads = 4;

}  // namespace

void make_native(std::span<std::uint8_t> bytes, const Element& element) {
  if (element.encoding != Element::Encoding::swapped) return;
  visit_dtype(element.dtype, [&]<typename T>(T) {
    for (auto number = bytes.begin(); number != bytes.end(); number += sizeof(T)) {
      std::reverse(number, number + sizeof(T));
    }
  });
}

bool is_byte_image(DType dtype, std::span<const std::int64_t> shape) {
  return dtype == DType::uint8 && (shape.size() == 2 || shape.size() == 3) &&
         std::ranges::count(shape, 0) == 0;
}

Record read_rows(const ByteSource& file, std::uint64_t offset, std::span<const std::int64_t> shape,
                 Range rows, const Fetch& fetch) {
  const Size size = image_size(shape);
  const int channels = shape.size() == 3 ? static_cast<int>(shape[0]) : 1;
  const Window window{rows, {0, size.width}};
  const std::int64_t band = window.size().area();
  const std::uint64_t start = offset + std::int64_t{rows.begin} * size.width;

  const bool in_one_piece = size.area() - band <= widest_gap_read || channels > most_reads;
  const std::int64_t channel_step = in_one_piece ? size.area() : band;
  const auto bytes = fetch.scratch().allocate<std::uint8_t>((channels - 1) * channel_step + band);
  if (in_one_piece) {
    if (!fetch.read(file, start, bytes)) return Pending{};
  } else {
    for (int channel = 0; channel < channels; ++channel) {
      const auto part = bytes.subspan(channel * band, band);
      if (!fetch.read(file, start + channel * size.area(), part)) return Pending{};
    }
  }
  return PixelWindow{
      shape, window, {bytes.data(), window.size(), channels, channel_step, size.width, 1}};
}

}  // namespace headrace::detail::fuel
