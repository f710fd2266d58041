// Arithmetic on pairs of 16-bit lanes. Highway leaves the order of its results open, so these exist
// only on x86, where it is known; other processors take the plain loops.

// Highway includes this once for each instruction set.
#if defined(HEADRACE_JPEG_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_JPEG_PAIRS_INL_H
#undef HEADRACE_JPEG_PAIRS_INL_H
#else
#define HEADRACE_JPEG_PAIRS_INL_H
#endif

#include <cstdint>

#include <hwy/highway.h>

#undef HEADRACE_HAS_PAIRS
#define HEADRACE_HAS_PAIRS (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3)

#if HEADRACE_HAS_PAIRS
HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::int16_t> shorts;
inline constexpr hn::ScalableTag<std::int32_t> ints;
/// A byte for each 16-bit lane.
inline constexpr hn::Rebind<std::uint8_t, hn::ScalableTag<std::int16_t>> half_bytes;
using Shorts = hn::Vec<decltype(shorts)>;
using Ints = hn::Vec<decltype(ints)>;

/// Multiplies lane by lane, and adds each pair of neighbours.
HWY_INLINE Ints multiply_pairs(Shorts values, Shorts weights) {
  Ints unused = hn::Zero(ints);
  return hn::ReorderWidenMulAccumulate(ints, values, weights, hn::Zero(ints), unused);
}

HWY_INLINE Ints multiply_pairs(Shorts values, std::int16_t first, std::int16_t second) {
  const std::int32_t both = second * 65536 + static_cast<std::uint16_t>(first);
  return multiply_pairs(values, hn::BitCast(shorts, hn::Set(ints, both)));
}

/// In each 128-bit block: the four lanes of `low` and then those of `high`, saturated.
HWY_INLINE Shorts narrow(Ints low, Ints high) {
  return hn::ReorderDemote2To(shorts, low, high);
}

/// In each 128-bit block: the eight lanes of `low` and then those of `high`, as saturated bytes.
HWY_INLINE hn::Vec<hn::ScalableTag<std::uint8_t>> narrow_to_bytes(Shorts low, Shorts high) {
#if HWY_TARGET <= HWY_AVX3
  return {_mm512_packus_epi16(low.raw, high.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_packus_epi16(low.raw, high.raw)};
#else
  return {_mm_packus_epi16(low.raw, high.raw)};
#endif
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
