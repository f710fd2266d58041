#pragma once

#include "headrace/batch_transformers.h"
#include "headrace/transformers.h"
#include "src/text/arguments.h"

// Every transformer that pipeline text can name. Its own file defines `build_<name>`.
#define HEADRACE_TRANSFORMERS(X) \
  X(batch)                       \
  X(cast)                        \
  X(center_crop)                 \
  X(cut_mix)                     \
  X(cutmix)                      \
  X(filter_sources)              \
  X(flatten)                     \
  X(minimum_image_dimensions)    \
  X(mixup)                       \
  X(padding)                     \
  X(random_fixed_size_crop)      \
  X(random_flip)                 \
  X(rename)                      \
  X(resize)                      \
  X(scale_and_shift)             \
  X(unpack)

namespace headrace::detail {

#define HEADRACE_DECLARE(name) Transformer build_##name(Arguments& arguments);
HEADRACE_TRANSFORMERS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

}  // namespace headrace::detail
