#pragma once

#include <cstdint>

#include "training/math/any_device.h"

namespace headrace::detail {

/// Which values one dropout layer zeroes in one step. That depends only on the key and on a value's
/// place, so the backward pass draws again and keeps no mask.
class DropoutMask {
 public:
  /// `first_example` is the place of column 0 in the step's whole batch.
  DropoutMask(std::uint64_t key, double rate, std::uint32_t first_example)
      : low_key_(static_cast<std::uint32_t>(key)),
        high_key_(static_cast<std::uint32_t>(key >> 32)),
        threshold_(static_cast<std::uint32_t>(rate * 0x1p32)),
        first_example_(first_example),
        scale_(1 / (1 - rate)) {}

  /// What a value is multiplied by.
  HEADRACE_ANY_DEVICE float factor(std::uint32_t row, std::uint32_t column) const {
    const std::uint32_t bits = mix(mix(low_key_ + row) ^ mix(high_key_ + first_example_ + column));
    return bits < threshold_ ? 0 : scale_;
  }

 private:
  /// MurmurHash3's finaliser.
  HEADRACE_ANY_DEVICE static std::uint32_t mix(std::uint32_t bits) {
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
    return bits ^ (bits >> 16);
  }

  std::uint32_t low_key_;
  std::uint32_t high_key_;
  std::uint32_t threshold_;
  std::uint32_t first_example_;
  float scale_;
};

}  // namespace headrace::detail
