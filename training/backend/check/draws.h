#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::detail::check {

/// Knuth's linear congruential generator, whose high bits will do for made-up inputs.
class Draws {
 public:
  /// `bound` must be below 2^32.
  std::size_t below(std::size_t bound) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (state_ >> 32) * bound >> 32;
  }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace headrace::detail::check
