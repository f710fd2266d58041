#pragma once

#include <array>
#include <cstdint>

#include "headrace/random.h"

namespace headrace::detail {

/// A random order of [0, size) that stores nothing per element, so any position costs the same.
class Permutation {
 public:
  Permutation(std::uint64_t size, Random random);

  std::uint64_t operator()(std::uint64_t position) const;

 private:
  std::uint64_t scramble(std::uint64_t value) const;

  std::uint64_t size_;
  int low_bits_;
  int high_bits_;
  std::array<std::uint64_t, 12> round_keys_{};
};

}  // namespace headrace::detail
