#include "headrace/registry.h"

#include <algorithm>
#include <array>

#include "headrace/recipes.h"
#include "transformers/common/declaration.h"

// Every transformer that pipeline text can name. Its own file defines `declare_<name>`.
#define HEADRACE_TRANSFORMERS(X) \
  X(aug_mix)                     \
  X(auto_augment)                \
  X(autocontrast)                \
  X(batch)                       \
  X(bucketize)                   \
  X(cast)                        \
  X(center_crop)                 \
  X(center_resized_crop)         \
  X(channels_first)              \
  X(channels_last)               \
  X(clahe)                       \
  X(color_jitter)                \
  X(convert_boxes)               \
  X(cross)                       \
  X(cut_mix)                     \
  X(declare)                     \
  X(decode)                      \
  X(elastic_distortion)          \
  X(equalize)                    \
  X(filter_sources)              \
  X(five_crop)                   \
  X(flatten)                     \
  X(gaussian_blur)               \
  X(grayscale)                   \
  X(grid_distortion)             \
  X(hash_buckets)                \
  X(invert)                      \
  X(median_blur)                 \
  X(minimum_image_dimensions)    \
  X(mixup)                       \
  X(motion_blur)                 \
  X(normalize)                   \
  X(one_hot)                     \
  X(one_of)                      \
  X(pad)                         \
  X(pad_if_smaller)              \
  X(pad_to_multiple)             \
  X(pad_to_size)                 \
  X(padding)                     \
  X(posterize)                   \
  X(rand_augment)                \
  X(random_2d_rotation)          \
  X(random_affine)               \
  X(random_erasing)              \
  X(random_fixed_size_crop)      \
  X(random_flip)                 \
  X(random_iou_crop)             \
  X(random_perspective)          \
  X(random_resize)               \
  X(random_resized_crop)         \
  X(random_zoom_out)             \
  X(rename)                      \
  X(resize)                      \
  X(resize_longest_side)         \
  X(scale_and_shift)             \
  X(scale_jitter)                \
  X(sharpness)                   \
  X(shuffle_channels)            \
  X(solarize)                    \
  X(sometimes)                   \
  X(standardize)                 \
  X(standardize_targets)         \
  X(ten_crop)                    \
  X(trivial_augment)             \
  X(unpack)                      \
  X(views)                       \
  X(vocabulary)                  \
  X(whiten)

namespace headrace {
namespace detail {

#define HEADRACE_DECLARE(name) Declaration declare_##name();
HEADRACE_TRANSFORMERS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

namespace {

#define HEADRACE_NAME(name) #name,
#define HEADRACE_DECLARER(name) &declare_##name,
constexpr auto transformer_names =
    std::to_array<std::string_view>({HEADRACE_TRANSFORMERS(HEADRACE_NAME)});
constexpr std::array transformer_declarers = {HEADRACE_TRANSFORMERS(HEADRACE_DECLARER)};
#undef HEADRACE_NAME
#undef HEADRACE_DECLARER

Pipeline read_recipe(Arguments& arguments) {
  const std::string name = arguments.word("name");
  RecipeOptions options;
  read_options({Option("size", options.size), Option("evaluation", options.evaluation)}, arguments);
  return recipe(name, options);
}

Pipeline pipeline_of_call(const CallText& text, const Call& call) {
  if (call.name == "recipe") return Arguments(text, call).build(read_recipe);
  const auto* name = std::ranges::find(transformer_names, call.name);
  if (name == transformer_names.end()) {
    std::vector<std::string_view> known(transformer_names.begin(), transformer_names.end());
    known.emplace_back("recipe");
    fail_unknown_call(text, call, "transformer", known);
  }
  const Declaration declared = transformer_declarers[name - transformer_names.begin()]();
  Arguments arguments(text, call);
  const CallForm form = declared.choose_form ? declared.choose_form(arguments) : declared.forms[0];
  return arguments.build(form.read);
}

}  // namespace

Pipeline build_pipeline(const CallText& text, std::span<const Call> calls) {
  Pipeline pipeline;
  for (const Call& call : calls) pipeline |= pipeline_of_call(text, call);
  return pipeline;
}

}  // namespace detail

Pipeline parse_pipeline(std::string_view text) {
  const detail::CallText source{"pipeline", text};
  return detail::build_pipeline(source, detail::parse_calls(source));
}

std::vector<TransformerDescription> describe_transformers() {
  std::vector<TransformerDescription> all(detail::transformer_names.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const detail::Declaration declared = detail::transformer_declarers[index]();
    all[index].name = detail::transformer_names[index];
    all[index].class_name = declared.class_name;
    all[index].summary = declared.summary;
    for (const detail::CallForm& form : declared.forms) all[index].forms.push_back(form.describe());
  }
  return all;
}

}  // namespace headrace
