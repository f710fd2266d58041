#include "src/plan/mask_sizes.h"

#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/stream/description.h"

namespace headrace::detail {

void MaskSizes::check(const PlacedStep& placed, Size size) {
  if (firsts_.size() <= placed.stage) firsts_.resize(placed.stage + 1);
  First& first = firsts_[placed.stage];
  if (first.placed == nullptr || first.placed == &placed) first = {&placed, size};
  if (first.size == size) return;
  fail<BadImage>("{}: '{}' is {}x{} and '{}' is {}x{}, so they would not line up",
                 placed.step->name(), first.placed->input.name, first.size.height, first.size.width,
                 placed.input.name, size.height, size.width);
}

}  // namespace headrace::detail
