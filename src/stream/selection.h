#pragma once

// Which sources a transformer changes when it is not told. These give indices into the schema, and
// throw a `UsageError` that starts with `operation`.

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "headrace/schema.h"

namespace headrace::detail {

/// For geometry and color: the images.
std::vector<std::size_t> select_images(const Schema& schema, std::string_view operation);

/// For values and shapes: the images and `features`, or without those the sources of no particular
/// kind that annotate nothing.
std::vector<std::size_t> select_features(const Schema& schema, std::string_view operation);

/// `targets`, or else the only label; nothing if there is none.
std::optional<std::size_t> select_label(const Schema& schema, std::string_view operation);

/// Throws for a source of unknown kind, unless it is among `named`: left as it is, it might no
/// longer line up with its image.
void require_known_kinds(const Schema& schema, std::span<const std::size_t> named,
                         std::string_view operation);

[[noreturn]] void fail_as_unknown(const SourceSpec& source, std::string_view operation);

}  // namespace headrace::detail
