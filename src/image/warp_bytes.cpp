// Up to four channels of a pixel are packed into a word, so that one load fetches its neighbours in
// all of them. A few rows at a time then go through three loops: finding the places, fetching the
// words, and blending. The compiler vectorises the first and the last for each instruction set.

#include <algorithm>
#include <cstring>

#include "src/image/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/warp_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

using Word = std::uint32_t;

/// Copies of the edge pixels, for the widest filter.
constexpr int margin = 2;
constexpr int widest = 2 * margin;

/// So few pixels' places and words stay in the nearest cache.
constexpr int pixels_at_once = 512;

/// A window's pixels with a margin around them. Before them are `widest` rows that start with the
/// fill, so that a place outside the image is sampled as any other is, from index 0.
struct PackedWindow {
  const Word* words;
  Word row_step;
  /// The index of the image's own first pixel, modulo 2^32, wherever the window lies.
  Word origin;
};

template <int step>
void pack_row(const std::array<const std::uint8_t*, 4> lines, int width, Word* HWY_RESTRICT words) {
  for (int column = 0; column < width; ++column) {
    const std::ptrdiff_t at = std::ptrdiff_t{column} * step;
    words[column] =
        lines[0][at] | lines[1][at] << 8 | lines[2][at] << 16 | Word{lines[3][at]} << 24;
  }
}

void pack_row(const ImageView& image, int first_channel, int row, Word* words) {
  std::array<const std::uint8_t*, 4> lines{};
  for (int byte = 0; byte < 4; ++byte) {
    lines[byte] = image.at(std::min(first_channel + byte, image.channels - 1), row, 0);
  }
  if (image.column_step == 1) return pack_row<1>(lines, image.size.width, words);
  if (image.column_step == -1) return pack_row<-1>(lines, image.size.width, words);
  for (int column = 0; column < image.size.width; ++column) {
    pack_row<1>(lines, 1, words + column);
    if (column + 1 == image.size.width) break;
    for (const std::uint8_t*& line : lines) line += image.column_step;
  }
}

PackedWindow pack(const Move& move, const ImageView& window, int first_channel, Scratch& scratch) {
  const auto [height, width] = window.size;
  const std::size_t row_step = width + 2 * margin;
  Word* const words = scratch.allocate<Word>((widest + height + 2 * margin) * row_step).data();
  Word fill = 0;
  for (std::size_t byte = 0; byte < 4; ++byte) {
    fill |= static_cast<Word>(move.fill[(first_channel + byte) % move.fill.size()]) << 8 * byte;
  }
  for (int row = 0; row < widest; ++row) std::fill_n(words + row * row_step, widest, fill);

  Word* line = words + widest * row_step + margin;
  for (int row = -margin; row < height + margin; ++row, line += row_step) {
    pack_row(window, first_channel, std::clamp(row, 0, height - 1), line);
    std::fill_n(line - margin, margin, line[0]);
    std::fill_n(line + width, margin, line[width - 1]);
  }
  const Window place = window_under_warp(move);
  const std::size_t origin =
      (widest + margin - place.rows.begin) * row_step + (margin - place.columns.begin);
  return {words, static_cast<Word>(row_step), static_cast<Word>(origin)};
}

template <int taps>
struct Samples {
  static constexpr std::size_t most = pixels_at_once;

  /// The index of each pixel's first neighbour.
  std::array<Word, most> indices;
  std::array<double, most> across;
  std::array<double, most> down;
  /// For each row of neighbours, `taps` words for each pixel.
  std::array<std::array<Word, taps * most>, taps> words;
};

/// For `columns` of one row, from the sample `first` on.
template <int taps, bool is_affine>
void find_places(const Projection projection, const Size image, const PackedWindow packed, int row,
                 const Range columns, int first, Samples<taps>& samples) {
  for (int i = 0; i < columns.length(); ++i) {
    const Point centre{(columns.begin + i) + 0.5, row + 0.5};
    const Point place =
        is_affine ? Point{projection.x.at(centre), projection.y.at(centre)} : projection(centre);
    const bool inside = is_inside(place, image);
    const Neighbours<taps> across(inside ? place.x : 0);
    const Neighbours<taps> down(inside ? place.y : 0);
    const Word index = packed.origin + down.first * packed.row_step + across.first;
    samples.indices[first + i] = inside ? index : 0;
    samples.across[first + i] = across.fraction;
    samples.down[first + i] = down.fraction;
  }
}

template <int taps>
void fetch_words(const PackedWindow packed, int count, Samples<taps>& samples) {
#pragma GCC unroll 4
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const Word* line = packed.words + samples.indices[i];
    for (int row = 0; row < taps; ++row) {
      std::memcpy(&samples.words[row][i * taps], line + std::size_t{packed.row_step} * row,
                  taps * sizeof(Word));
    }
  }
}

/// Makes each pixel's blended channels into a word again, in place of its index.
template <int taps, int channels>
void blend(int count, Samples<taps>& samples) {
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    Word blended = 0;
#pragma GCC unroll 4
    for (int shift = 0; shift < 8 * channels; shift += 8) {
      std::array<double, taps> lines;
#pragma GCC unroll 4
      for (int row = 0; row < taps; ++row) {
        std::array<double, taps> values;
#pragma GCC unroll 4
        for (int tap = 0; tap < taps; ++tap) {
          values[tap] = static_cast<int>(samples.words[row][i * taps + tap] >> shift & 255);
        }
        lines[row] = between(values, samples.across[i]);
      }
      const auto level = static_cast<int>(between(lines, samples.down[i]));
      // Only the cubic can overshoot.
      blended |= static_cast<Word>(taps > 2 ? std::min(std::max(level, 0), 255) : level) << shift;
    }
    samples.indices[i] = blended;
  }
}

void unpack(const Word* HWY_RESTRICT words, int count, int byte,
            std::uint8_t* HWY_RESTRICT output) {
  for (int i = 0; i < count; ++i) output[i] = words[i] >> 8 * byte;
}

template <int taps>
void warp_channels(const Move& move, const ImageView& window, int first_channel,
                   const Canvas& canvas, Scratch& scratch) {
  const PackedWindow packed = pack(move, window, first_channel, scratch);
  const int channels = std::min(4, window.channels - first_channel);
  const Projection projection = sampling_projection(move);
  const auto find = projection.is_affine() ? find_places<taps, true> : find_places<taps, false>;
  Samples<taps>& samples = scratch.allocate<Samples<taps>>(1)[0];
  const std::int64_t plane = canvas.size.area();
  std::uint8_t* const output = canvas.elements<std::uint8_t>() + first_channel * plane;

  for (std::int64_t done = 0; done < plane; done += pixels_at_once) {
    const auto count = static_cast<int>(std::min<std::int64_t>(pixels_at_once, plane - done));
    for (int found = 0; found < count;) {
      const auto row = static_cast<int>((done + found) / canvas.size.width);
      const auto column = static_cast<int>((done + found) % canvas.size.width);
      const Range columns{column, std::min(canvas.size.width, column + count - found)};
      find(projection, move.input, packed, move.wanted.rows.begin + row,
           columns.shifted(move.wanted.columns.begin), found, samples);
      found += columns.length();
    }
    fetch_words(packed, count, samples);
    const Word* words = samples.words[0].data();
    if constexpr (taps > 1) {
      channels == 4 ? blend<taps, 4>(count, samples) : blend<taps, 3>(count, samples);
      words = samples.indices.data();
    }
    for (int byte = 0; byte < channels; ++byte)
      unpack(words, count, byte, output + byte * plane + done);
  }
}

}  // namespace

void warp_bytes(const Move& move, const ImageView& window, const Canvas& canvas, Scratch& scratch) {
  for (int channel = 0; channel < window.channels; channel += 4) {
    if (move.filter == Resample::nearest) warp_channels<1>(move, window, channel, canvas, scratch);
    if (move.filter == Resample::bilinear) warp_channels<2>(move, window, channel, canvas, scratch);
    if (move.filter == Resample::bicubic) warp_channels<4>(move, window, channel, canvas, scratch);
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(warp_bytes);

void warp_bytes(const Move& move, const ImageView& window, const Canvas& canvas, Scratch& scratch) {
  check_per_channel(move.fill, canvas.channels, "fill");
  HWY_DYNAMIC_DISPATCH(warp_bytes)(move, window, canvas, scratch);
}

}  // namespace headrace::detail
#endif
