// Each 16-bit lane holds an even pixel and the odd one after it. They share their nearest sample
// of half-width chroma, so upsampling needs no shuffle.

#include "src/jpeg/colour.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/jpeg/colour.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/jpeg/pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

// JFIF's weights, in 16-bit fixed point.
constexpr int red_from_cr = 91881;
constexpr int green_from_cb = -22554;
constexpr int green_from_cr = -46802;
constexpr int blue_from_cb = 116130;
constexpr int one = 1 << 16;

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
  const auto clamp = [](Shorts value) HWY_ATTR {
    return hn::Min(hn::Max(value, hn::Zero(shorts)), hn::Set(shorts, 255));
  };
  hn::StoreU(hn::BitCast(bytes, hn::Or(clamp(even), hn::ShiftLeft<8>(clamp(odd)))), bytes, pixels);
}

HWY_INLINE Shorts three_to_one(Shorts nearest, Shorts next) {
  return hn::Add(hn::Mul(nearest, hn::Set(shorts, 3)), next);
}

/// One chroma component at full size, centred on zero.
HWY_INLINE Halves load_chroma(const YccRow& row, int component, int pixel) {
  const std::uint8_t* nearest = row.nearest[component];
  const std::uint8_t* next = row.next[component];
  Halves sixteenths;
  if (row.is_half_width) {
    const auto column = [&](int at) HWY_ATTR {
      return three_to_one(hn::PromoteTo(shorts, hn::LoadU(half_bytes, nearest + at)),
                          hn::PromoteTo(shorts, hn::LoadU(half_bytes, next + at)));
    };
    const Shorts middle = column(pixel / 2);
    sixteenths = {three_to_one(middle, column(pixel / 2 - 1)),
                  three_to_one(middle, column(pixel / 2 + 1))};
  } else {
    const Halves nearer = load_halves(nearest + pixel);
    const Halves further = load_halves(next + pixel);
    sixteenths = {hn::ShiftLeft<2>(three_to_one(nearer[0], further[0])),
                  hn::ShiftLeft<2>(three_to_one(nearer[1], further[1]))};
  }
  const auto finish = [&](int half) HWY_ATTR {
    const auto offset = static_cast<std::int16_t>(row.rounding[half] - 128 * 16);
    return hn::ShiftRight<4>(hn::Add(sixteenths[half], hn::Set(shorts, offset)));
  };
  return {finish(0), finish(1)};
}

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

HWY_INLINE void convert(const YccRow& row, int pixel, std::uint8_t* red,
                        std::ptrdiff_t plane_step) {
  const Halves luma = load_halves(row.luma + pixel);
  const Halves cb = load_chroma(row, 0, pixel);
  const Halves cr = load_chroma(row, 1, pixel);
  store_halves(red_of(luma[0], cr[0]), red_of(luma[1], cr[1]), red);
  store_halves(green_of(luma[0], cb[0], cr[0]), green_of(luma[1], cb[1], cr[1]), red + plane_step);
  store_halves(blue_of(luma[0], cb[0]), blue_of(luma[1], cb[1]), red + 2 * plane_step);
}

#else

constexpr int pixels_at_once = 1;

int chroma_at(const YccRow& row, int component, int pixel) {
  const auto column = [&](int at) {
    return 3 * row.nearest[component][at] + row.next[component][at];
  };
  const int nearest = row.is_half_width ? pixel / 2 : pixel;
  const int next = row.is_half_width ? nearest + (pixel % 2 == 0 ? -1 : 1) : nearest;
  return (3 * column(nearest) + column(next) + row.rounding[pixel % 2]) / 16 - 128;
}

void convert(const YccRow& row, int pixel, std::uint8_t* red, std::ptrdiff_t plane_step) {
  const int cb = chroma_at(row, 0, pixel);
  const int cr = chroma_at(row, 1, pixel);
  const auto level = [&](int change) {
    return static_cast<std::uint8_t>(
        std::clamp(row.luma[pixel] + ((change + one / 2) >> 16), 0, 255));
  };
  red[0] = level(red_from_cr * cr);
  red[plane_step] = level(green_from_cb * cb + green_from_cr * cr);
  red[2 * plane_step] = level(blue_from_cb * cb);
}

#endif

}  // namespace

void convert_to_rgb(const YccRow& row, int count, std::uint8_t* red, std::ptrdiff_t plane_step) {
  const YccRow own = row;  // Writing bytes could change `row`, for all the compiler knows.
  for (int pixel = 0; pixel < count; pixel += pixels_at_once) {
    convert(own, pixel, red + pixel, plane_step);
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(convert_to_rgb);

void convert_to_rgb(const YccRow& row, int count, std::uint8_t* red, std::ptrdiff_t plane_step) {
  HWY_DYNAMIC_DISPATCH(convert_to_rgb)(row, count, red, plane_step);
}

}  // namespace headrace::detail
#endif
