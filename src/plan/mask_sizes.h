#pragma once

#include <vector>

#include "src/image/view.h"

namespace headrace::detail {

struct PlacedStep;

/// Catches a mask whose size is not its image's, where only the examples show their sizes. An
/// example's sources must run in turn, always in the same order.
class MaskSizes {
 public:
  /// Told the size of each source that comes to a step. Throws `BadImage`.
  void check(const PlacedStep& placed, Size size);

 private:
  struct First {
    const PlacedStep* placed = nullptr;
    Size size;
  };

  /// For each stage, the source that comes to it first, and its size in the latest example.
  std::vector<First> firsts_;
};

}  // namespace headrace::detail
