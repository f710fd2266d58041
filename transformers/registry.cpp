#include <array>

#include "headrace/pipeline.h"
#include "src/base/text/arguments.h"

// Every transformer that pipeline text can name. Its own file defines `build_<name>`.
#define HEADRACE_TRANSFORMERS(X) \
  X(batch)                       \
  X(bucketize)                   \
  X(cast)                        \
  X(center_crop)                 \
  X(center_resized_crop)         \
  X(channels_last)               \
  X(color_jitter)                \
  X(cross)                       \
  X(cut_mix)                     \
  X(filter_sources)              \
  X(flatten)                     \
  X(gaussian_blur)               \
  X(grayscale)                   \
  X(hash_buckets)                \
  X(minimum_image_dimensions)    \
  X(mixup)                       \
  X(normalize)                   \
  X(one_hot)                     \
  X(pad)                         \
  X(padding)                     \
  X(random_2d_rotation)          \
  X(random_erasing)              \
  X(random_fixed_size_crop)      \
  X(random_flip)                 \
  X(random_resized_crop)         \
  X(rename)                      \
  X(resize)                      \
  X(scale_and_shift)             \
  X(standardize)                 \
  X(standardize_targets)         \
  X(unpack)                      \
  X(vocabulary)

namespace headrace::detail {

#define HEADRACE_DECLARE(name) Transformer build_##name(Arguments& arguments);
HEADRACE_TRANSFORMERS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

}  // namespace headrace::detail

namespace headrace {

Pipeline parse_pipeline(std::string_view text) {
#define HEADRACE_BUILDER(name) detail::Builder<Transformer>{#name, detail::build_##name},
  static constexpr std::array builders = {HEADRACE_TRANSFORMERS(HEADRACE_BUILDER)};
#undef HEADRACE_BUILDER

  const detail::CallText source{"pipeline", text};
  Pipeline pipeline;
  for (const detail::Call& call : detail::parse_calls(source)) {
    pipeline |= detail::build_call<Transformer>(source, call, "transformer", builders);
  }
  return pipeline;
}

}  // namespace headrace
