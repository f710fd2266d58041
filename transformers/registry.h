#pragma once

#include "headrace/transformers.h"
#include "src/text/arguments.h"

// Every transformer that pipeline text can name. Its own file defines `build_<name>`.
#define HEADRACE_TRANSFORMERS(X) \
  X(cast)                        \
  X(center_crop)                 \
  X(flatten)                     \
  X(minimum_image_dimensions)    \
  X(random_fixed_size_crop)      \
  X(random_flip)                 \
  X(resize)                      \
  X(scale_and_shift)

namespace headrace::detail {

#define HEADRACE_DECLARE(name) Transformer build_##name(Arguments& arguments);
HEADRACE_TRANSFORMERS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

}  // namespace headrace::detail
