#include "src/stream/source_roles.h"

#include <algorithm>
#include <functional>

namespace headrace::detail {

bool changes_only_if_named(std::string_view source) {
  return source == "targets" || source.ends_with(mask_suffix);
}

bool is_image(const SourceSpec& source) {
  return source.shape.size() == 2 || source.shape.size() == 3;
}

std::vector<std::size_t> prefer_images(const Schema& schema, std::vector<std::size_t> sources) {
  const auto holds_images = [&](std::size_t index) { return is_image(schema.sources[index]); };
  if (std::ranges::any_of(sources, holds_images)) std::erase_if(sources, std::not_fn(holds_images));
  return sources;
}

const SourceSpec* image_left_behind(const Schema& schema, std::span<const std::size_t> moved,
                                    bool are_chosen) {
  const auto moves = [&](std::string_view name) {
    return std::ranges::any_of(
        moved, [&](std::size_t index) { return schema.sources[index].name == name; });
  };
  for (const SourceSpec& source : schema.sources) {
    const std::string_view name = source.name;
    if (!changes_only_if_named(name) || !is_image(source) || moves(name)) continue;
    if (name == "targets" || !are_chosen) return &source;
    if (moves(name.substr(0, name.size() - mask_suffix.size()))) return &source;
  }
  return nullptr;
}

}  // namespace headrace::detail
