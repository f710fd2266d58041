#include "headrace/registry.h"

#include <algorithm>
#include <array>

#include "headrace/recipes.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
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
  X(recipe)                      \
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

Pipeline pipeline_of_call(const CallText& text, const Call& call) {
  const auto* name = std::ranges::find(transformer_names, call.name);
  if (name == transformer_names.end()) {
    fail_unknown_call(text, call, "transformer", transformer_names);
  }
  const Declaration declared = transformer_declarers[name - transformer_names.begin()]();
  Arguments arguments(text, call);
  const CallForm form = declared.choose_form ? declared.choose_form(arguments) : declared.forms[0];
  return arguments.build(form.read);
}

/// In the order of `Group`.
constexpr auto group_headings = std::to_array<std::string_view>(
    {"Resizing", "Crops", "Flips and padding", "Warps", "Color", "Blur and erasing", "Policies",
     "Values and shapes", "Views and choices", "Batches", "Sources", "Tables", "Recipes"});
static_assert(group_headings.size() == static_cast<std::size_t>(Group::recipes) + 1);

TransformerDescription description_of(std::size_t number) {
  const Declaration declared = transformer_declarers[number]();
  const Documentation& about = declared.documentation;
  TransformerDescription description{
      .name = std::string(transformer_names[number]),
      .class_name = std::string(about.class_name),
      .group = std::string(group_headings[static_cast<std::size_t>(about.group)]),
      .summary = std::string(about.summary),
      .details = std::string(about.details),
      .example = std::string(about.example),
      .picture = std::string(about.picture),
      .forms = {}};
  for (const CallForm& form : declared.forms) description.forms.push_back(form.describe());
  return description;
}

void list_recipes_in(std::string& details) {
  details += '\n';
  for (const auto& [name, summary, differences] : describe_recipes()) {
    details += fmt::format("\n- `{}`: {}", name, summary);
    if (!differences.empty()) details += ' ' + differences;
  }
}

TransformerDescription description_of(const RecipeDescription& chosen) {
  TransformerDescription description = describe_transformer("recipe");
  description.summary = chosen.summary;
  description.details = fmt::format(
      "For training it is:\n\n    {}\n\nWith `evaluation` it is:\n\n    {}",
      to_string(recipe(chosen.name)), to_string(recipe(chosen.name, {.evaluation = true})));
  if (!chosen.differences.empty()) description.details += "\n\n" + chosen.differences;
  description.example = fmt::format("recipe({})", chosen.name);
  return description;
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
  std::vector<TransformerDescription> all;
  for (std::size_t number = 0; number < detail::transformer_names.size(); ++number) {
    TransformerDescription& added = all.emplace_back(detail::description_of(number));
    if (added.name == "recipe") detail::list_recipes_in(added.details);
  }
  std::ranges::stable_sort(all, {}, [](const TransformerDescription& each) {
    return std::ranges::find(detail::group_headings, each.group);
  });
  return all;
}

TransformerDescription describe_transformer(std::string_view name) {
  for (const TransformerDescription& each : describe_transformers()) {
    if (each.name == name || each.class_name == name) return each;
  }
  std::vector known(detail::transformer_names.begin(), detail::transformer_names.end());
  const std::vector<RecipeDescription> recipes = describe_recipes();
  for (const RecipeDescription& each : recipes) {
    if (name == each.name || name == fmt::format("recipe({})", each.name))
      return detail::description_of(each);
    known.emplace_back(each.name);
  }
  detail::fail<UsageError>("{}", detail::unknown_name("transformer or recipe", name, known));
}

}  // namespace headrace
