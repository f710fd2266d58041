#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace headrace {

/// A float of 16 bits, for storage. It converts to `float` without loss, and computes as that.
template <int exponent_bits>
class ShortFloat {
 public:
  constexpr ShortFloat() = default;

  /// Rounds to the nearest value, and a tie to the even one. What is too large becomes infinite.
  constexpr explicit ShortFloat(double value) {
    const auto wide = std::bit_cast<std::uint64_t>(value);
    bits_ = static_cast<std::uint16_t>(wide >> 63 << 15 | rounded(wide << 1 >> 1));
  }

  static constexpr ShortFloat from_bits(std::uint16_t bits) {
    return std::bit_cast<ShortFloat>(bits);
  }

  constexpr std::uint16_t bits() const { return bits_; }

  constexpr operator float() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = bits_ & 0x7FFFU;
    std::uint32_t wide = magnitude << (23 - fraction_bits);
    if (magnitude >= infinity) {
      wide |= 0x7F800000U;
    } else if (magnitude >> fraction_bits != 0) {
      wide += (127U - bias) << 23;
    } else if (bias != 127) {
      // It is subnormal here, but not as a float.
      constexpr auto unit = std::bit_cast<float>((128U - bias - fraction_bits) << 23);
      wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * unit);
    }
    return std::bit_cast<float>(sign | wide);
  }

 private:
  static constexpr int fraction_bits = 15 - exponent_bits;
  static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
  static constexpr std::uint64_t infinity = ((1U << exponent_bits) - 1) << fraction_bits;

  /// Takes the bits of a double that is not negative. It uses only integers, so the result does not
  /// depend on the thread's rounding mode.
  static constexpr std::uint64_t rounded(std::uint64_t wide) {
    constexpr std::uint64_t leading_one = std::uint64_t{1} << 52;
    constexpr int dropped_bits = 52 - fraction_bits;
    const std::uint64_t fraction = wide % leading_one;
    const bool is_nan = wide > 0x7FF * leading_one;
    if (is_nan) return infinity | (fraction | leading_one / 2) >> dropped_bits;

    const int exponent = static_cast<int>(wide >> 52) - 1023 + bias;
    const int shift = std::min(dropped_bits + std::max(1 - exponent, 0), 63);
    const std::uint64_t digits = leading_one + fraction;
    const std::uint64_t almost_half = (std::uint64_t{1} << (shift - 1)) - 1;
    const std::uint64_t kept = (digits + almost_half + (digits >> shift & 1)) >> shift;
    // The leading one of `kept`, and any carry, add to the exponent.
    const auto below = static_cast<std::uint64_t>(std::max(exponent - 1, 0));
    return std::min((below << fraction_bits) + kept, std::uint64_t{infinity});
  }

  std::uint16_t bits_ = 0;
};

/// IEEE's half precision: 11 significant bits, and at most 65,504.
using Float16 = ShortFloat<5>;

/// The upper half of a `float`: 8 significant bits, and the same range.
using BFloat16 = ShortFloat<8>;

}  // namespace headrace
