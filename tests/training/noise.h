#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/random.h"

namespace headrace::testing {

/// Uniform over [-1, 1].
inline std::vector<float> noise(std::size_t count, std::uint64_t seed) {
  Random random(seed, "noise", {});
  std::vector<float> values(count);
  for (float& value : values) value = 2 * random.uniform() - 1;
  return values;
}

}  // namespace headrace::testing
