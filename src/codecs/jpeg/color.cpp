// Each 16-bit lane holds an even pixel and the odd one after it. They share their nearest sample
// of half-width chroma, so upsampling needs no shuffle. Vectors go down the image, so that a row of
// chroma is widened once for all the rows that it serves.

#include "src/codecs/jpeg/color.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/codecs/jpeg/color.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/codecs/jpeg/pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

// JFIF's weights, in 16-bit fixed point.
constexpr int red_from_cr = 91881;
constexpr int green_from_cb = -22554;
constexpr int green_from_cr = -46802;
constexpr int blue_from_cb = 116130;
constexpr int one = 1 << 16;

/// So few rows stay in the nearest cache from one vector's columns to the next's.
constexpr int rows_at_once = 32;

int nearest_chroma_row(const YccSamples& samples, int row) {
  return samples.is_half_height ? row / 2 : row;
}

int next_chroma_row(const YccSamples& samples, int row) {
  if (!samples.is_half_height) return row;
  return std::clamp(row / 2 + (row % 2 == 0 ? -1 : 1), 0, (samples.height - 1) / 2);
}

/// What a pixel's chroma adds before its sixteenths are dropped. libjpeg alternates it between
/// neighbours, so that the errors cancel.
std::int16_t rounding_of(const YccSamples& samples, int row, int column) {
  if (!samples.is_half_width) return row % 2 == 0 ? 4 : 8;
  if (!samples.is_half_height) return column % 2 == 0 ? 4 : 8;
  return column % 2 == 0 ? 8 : 7;
}

#if HEADRACE_HAS_PAIRS

constexpr hn::ScalableTag<std::uint8_t> bytes;
constexpr hn::ScalableTag<std::uint16_t> words;
constexpr int pixels_at_once = static_cast<int>(hn::MaxLanes(bytes));

/// The even pixels, and the odd ones.
using Halves = std::array<Shorts, 2>;

HWY_INLINE Halves load_halves(const std::uint8_t* samples) {
  const auto both = hn::BitCast(words, hn::LoadU(bytes, samples));
  return {hn::BitCast(shorts, hn::And(both, hn::Set(words, 255))),
          hn::BitCast(shorts, hn::ShiftRight<8>(both))};
}

HWY_INLINE void store_halves(Shorts even, Shorts odd, std::uint8_t* pixels) {
  alignas(16) static constexpr std::array<std::uint8_t, 16> in_turn = {0, 8,  1, 9,  2, 10, 3, 11,
                                                                       4, 12, 5, 13, 6, 14, 7, 15};
  const auto order = hn::LoadDup128(bytes, in_turn.data());
  hn::StoreU(hn::TableLookupBytes(narrow_to_bytes(even, odd), order), bytes, pixels);
}

HWY_INLINE Shorts thrice(Shorts values) {
  return hn::Add(hn::Add(values, values), values);
}

/// One row of a chroma component at full width, in quarters.
HWY_INLINE Halves load_quarters(const std::uint8_t* row, bool is_half_width, int pixel) {
  if (!is_half_width) {
    const Halves samples = load_halves(row + pixel);
    return {hn::ShiftLeft<2>(samples[0]), hn::ShiftLeft<2>(samples[1])};
  }
  const auto from = [&](int column) HWY_ATTR {
    return hn::PromoteTo(shorts, hn::LoadU(half_bytes, row + column));
  };
  const Shorts nearest = thrice(from(pixel / 2));
  return {hn::Add(nearest, from(pixel / 2 - 1)), hn::Add(nearest, from(pixel / 2 + 1))};
}

/// Cb and Cr.
using Chroma = std::array<Halves, 2>;

// Each weight is split into whole numbers and a rest that fits in 16 bits.

HWY_INLINE Shorts red_of(Shorts luma, Shorts cr) {
  const Shorts halves = hn::MulHigh(hn::Add(cr, cr), hn::Set(shorts, red_from_cr - one));
  return hn::Add(hn::Add(luma, cr), hn::ShiftRight<1>(hn::Add(halves, hn::Set(shorts, 1))));
}

HWY_INLINE Shorts green_of(Shorts luma, Shorts cb, Shorts cr) {
  const auto rest = [](Shorts pairs) HWY_ATTR {
    const Ints sum = multiply_pairs(pairs, green_from_cb, green_from_cr + one);
    return hn::ShiftRight<16>(hn::Add(sum, hn::Set(ints, one / 2)));
  };
  return hn::Add(hn::Sub(luma, cr), narrow(rest(hn::InterleaveLower(shorts, cb, cr)),
                                           rest(hn::InterleaveUpper(shorts, cb, cr))));
}

HWY_INLINE Shorts blue_of(Shorts luma, Shorts cb) {
  const Shorts rest = hn::MulFixedPoint15(cb, hn::Set(shorts, (blue_from_cb - 2 * one) / 2));
  return hn::Add(hn::Add(luma, cb), hn::Add(cb, rest));
}

void convert_columns(const YccSamples samples, Range rows, int pixel, std::uint8_t* red, int width,
                     std::ptrdiff_t plane_step) {
  const auto load = [&](int row) HWY_ATTR {
    return Chroma{load_quarters(samples.cb[row], samples.is_half_width, pixel),
                  load_quarters(samples.cr[row], samples.is_half_width, pixel)};
  };
  // For even rows and odd ones. They also centre chroma on zero.
  std::array<Halves, 2> offsets;
  for (int i = 0; i < 4; ++i) {
    offsets[i / 2][i % 2] = hn::Set(shorts, rounding_of(samples, i / 2, i % 2) - 128 * 16);
  }
  Chroma nearest = load(nearest_chroma_row(samples, rows.begin));
  Chroma next = load(next_chroma_row(samples, rows.begin));
  for (int row = rows.begin; true; red += width) {
    const auto blend = [&](int component, int half) HWY_ATTR {
      const Shorts rest = hn::Add(next[component][half], offsets[row % 2][half]);
      return hn::ShiftRight<4>(hn::Add(thrice(nearest[component][half]), rest));
    };
    const Halves luma = load_halves(samples.luma[row] + pixel);
    const Halves cb = {blend(0, 0), blend(0, 1)};
    const Halves cr = {blend(1, 0), blend(1, 1)};
    store_halves(red_of(luma[0], cr[0]), red_of(luma[1], cr[1]), red);
    store_halves(green_of(luma[0], cb[0], cr[0]), green_of(luma[1], cb[1], cr[1]),
                 red + plane_step);
    store_halves(blue_of(luma[0], cb[0]), blue_of(luma[1], cb[1]), red + 2 * plane_step);

    if (++row == rows.end) return;
    if (!samples.is_half_height) {
      nearest = next = load(row);
    } else if (row % 2 == 0) {
      std::swap(nearest, next);
    } else {
      next = load(next_chroma_row(samples, row));
    }
  }
}

#else

constexpr int pixels_at_once = 1;

int chroma_at(const YccSamples& samples, const SampleRows& chroma, int row, int pixel) {
  const auto column = [&](int at) {
    return 3 * chroma[nearest_chroma_row(samples, row)][at] +
           chroma[next_chroma_row(samples, row)][at];
  };
  const int nearest = samples.is_half_width ? pixel / 2 : pixel;
  const int next = samples.is_half_width ? nearest + (pixel % 2 == 0 ? -1 : 1) : nearest;
  return (3 * column(nearest) + column(next) + rounding_of(samples, row, pixel)) / 16 - 128;
}

void convert_columns(const YccSamples& samples, Range rows, int pixel, std::uint8_t* red, int width,
                     std::ptrdiff_t plane_step) {
  for (int row = rows.begin; row < rows.end; ++row, red += width) {
    const int cb = chroma_at(samples, samples.cb, row, pixel);
    const int cr = chroma_at(samples, samples.cr, row, pixel);
    const auto level = [&](int change) {
      return static_cast<std::uint8_t>(
          std::clamp(samples.luma[row][pixel] + ((change + one / 2) >> 16), 0, 255));
    };
    red[0] = level(red_from_cr * cr);
    red[plane_step] = level(green_from_cb * cb + green_from_cr * cr);
    red[2 * plane_step] = level(blue_from_cb * cb);
  }
}

#endif

}  // namespace

void convert_to_rgb(const YccSamples& samples, Range rows, int count, const RgbPlanes& output) {
  for (int top = rows.begin; top < rows.end; top += rows_at_once) {
    const Range band{top, std::min(top + rows_at_once, rows.end)};
    std::uint8_t* red = output.red + std::ptrdiff_t{top - rows.begin} * output.size.width;
    for (int pixel = 0; pixel < count; pixel += pixels_at_once) {
      convert_columns(samples, band, pixel, red + pixel, output.size.width, output.size.area());
    }
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(convert_to_rgb);

void convert_to_rgb(const YccSamples& samples, Range rows, int count, const RgbPlanes& output) {
  HWY_DYNAMIC_DISPATCH(convert_to_rgb)(samples, rows, count, output);
}

}  // namespace headrace::detail
#endif
