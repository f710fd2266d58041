// Rounds vectors of floats to 16 bits, exactly as `ShortFloat` rounds one. Highway includes this
// file again for each instruction set.

#if defined(HEADRACE_NARROW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_NARROW_INL_H
#undef HEADRACE_NARROW_INL_H
#else
#define HEADRACE_NARROW_INL_H
#endif

#include <hwy/highway.h>

#include "headrace/float16.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<float, 16> floats;
inline constexpr hn::Rebind<std::int32_t, decltype(floats)> ints;
inline constexpr hn::Rebind<std::uint16_t, decltype(floats)> shorts;
using Floats = hn::Vec<decltype(floats)>;
using Ints = hn::Vec<decltype(ints)>;
using Shorts = hn::Vec<decltype(shorts)>;

/// Drops the lowest bits, rounding to the nearest, and a tie to the even one.
template <int bits>
HWY_INLINE Ints shifted_to_nearest(Ints values) {
  const Ints is_odd = hn::And(hn::ShiftRight<bits>(values), hn::Set(ints, 1));
  const Ints almost_half = hn::Set(ints, (1 << (bits - 1)) - 1);
  return hn::ShiftRight<bits>(hn::Add(hn::Add(values, almost_half), is_odd));
}

/// The bits of each value as a `Float16`. Highway's own conversion truncates, except where the
/// processor has an instruction for it.
HWY_INLINE Shorts narrowed(Floats values, Float16 /*type*/) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
  return hn::BitCast(shorts, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(floats)>(), values));
#else
  const Ints magnitude = hn::BitCast(ints, hn::Abs(values));
  const Ints rebiased = hn::Sub(magnitude, hn::Set(ints, (127 - 15) << 23));
  const Ints normal = hn::Min(shifted_to_nearest<13>(rebiased), hn::Set(ints, 0x7C00));
  // The last place of 0.5 is worth the smallest subnormal, so adding it does the rounding.
  const Floats half = hn::Set(floats, 0.5F);
  const Ints subnormal =
      hn::Sub(hn::BitCast(ints, hn::Add(hn::Abs(values), half)), hn::BitCast(ints, half));
  const Ints payload = hn::And(hn::ShiftRight<13>(magnitude), hn::Set(ints, 0x3FF));
  const Ints nan = hn::Or(payload, hn::Set(ints, 0x7E00));

  Ints bits = hn::IfThenElse(hn::Lt(magnitude, hn::Set(ints, (127 - 14) << 23)), subnormal, normal);
  bits = hn::IfThenElse(hn::Gt(magnitude, hn::Set(ints, 0x7F800000)), nan, bits);
  const Ints sign = hn::And(hn::ShiftRight<16>(hn::BitCast(ints, values)), hn::Set(ints, 0x8000));
  return hn::DemoteTo(shorts, hn::Or(bits, sign));
#endif
}

/// The bits of each value as a `BFloat16`.
HWY_INLINE Shorts narrowed(Floats values, BFloat16 /*type*/) {
  const auto is_nan = hn::RebindMask(ints, hn::IsNaN(values));
  const Ints wide = hn::BitCast(ints, values);
  // Rounding could carry a NaN's payload into its sign, so a NaN is only cut and made quiet.
  const Ints nan = hn::Or(hn::ShiftRight<16>(wide), hn::Set(ints, 0x40));
  const Ints number = shifted_to_nearest<16>(hn::IfThenZeroElse(is_nan, wide));
  const hn::RebindToSigned<decltype(shorts)> signed_shorts;
  return hn::BitCast(shorts, hn::DemoteTo(signed_shorts, hn::IfThenElse(is_nan, nan, number)));
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
