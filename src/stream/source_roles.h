#pragma once

// What a source's name and shape tell a transformer that was not told which to change.

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "headrace/schema.h"

namespace headrace::detail {

/// It ends the name of the mask that `Padding` adds for a source.
inline constexpr std::string_view mask_suffix = "_mask";

/// True for `targets` and for masks.
bool changes_only_if_named(std::string_view source);

/// Whether it is (channel, height, width) or (height, width).
bool is_image(const SourceSpec& source);

/// The images among some sources. With none, all are left, for the transformer to refuse.
std::vector<std::size_t> prefer_images(const Schema& schema, std::vector<std::size_t> sources);

/// A target or a mask that would no longer line up if only the pixels of `moved` did; or null.
/// Where the user chose those, a mask counts only if the source that it is named for is among them.
const SourceSpec* image_left_behind(const Schema& schema, std::span<const std::size_t> moved,
                                    bool are_chosen);

}  // namespace headrace::detail
