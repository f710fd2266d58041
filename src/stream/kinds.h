#pragma once

// What each source means. kinds.cpp has the rule that decides where nothing is declared.
// Stored data without kinds goes by that rule, so a change to it changes what old packs mean.

#include <string_view>

#include "headrace/schema.h"

namespace headrace::detail {

/// Gives each source a kind, and each annotation the source that it belongs to, unless it has them.
/// Throws `UsageError` for a declaration that does not suit its source.
Schema with_kinds(Schema schema);

/// Finds the kinds anew, after some sources have lost theirs or have become boxes. Boxes with no
/// owner yet take the sources with a row for each, which until now were taken to belong to the
/// image.
Schema with_new_kinds(Schema schema);

/// Throws `UsageError` for a source that could belong to several others, and is named after none.
void require_known_owners(const Schema& schema, std::string_view operation);

/// Whether its kind is unknown, though its name speaks of boxes or points.
bool may_hold_coordinates(const SourceSpec& source);

/// The schema as it would be if nothing had been declared.
Schema without_kinds(Schema schema);

/// Gives a source a new name. If that says what kind it is, a source that is no annotation
/// loses its kind, for `with_kinds` to find anew.
void rename_source(SourceSpec& source, std::string_view name);

/// Whether its name has a word such as "label" or "targets" last among those that tell a kind.
bool is_named_as_label(std::string_view name);

/// Whether its name has a word such as "image", and none that tells another kind.
bool is_named_as_image(std::string_view name);

/// Whether it has the axes of a picture: (channel, height, width) or (height, width).
inline bool has_picture_axes(const SourceSpec& source) {
  return source.shape.size() == 2 || source.shape.size() == 3;
}

/// Whether a source whose channels are not known to be last has a shape such as (224, 224, 3).
bool seems_channels_last(const SourceSpec& source);

/// Whether it is a mask or a depth map, and has pixels to move.
bool is_pixel_map(const SourceSpec& source);

inline bool has_coordinates(const SourceSpec& source) {
  return source.kind == SourceKind::boxes || source.kind == SourceKind::points;
}

/// The nearest source of a kind that `source` belongs to, directly or through others; or null.
const SourceSpec* owner_of(const SourceSpec& source, SourceKind kind, const Schema& schema);

/// The image that a source belongs to, or null.
inline const SourceSpec* image_of(const SourceSpec& source, const Schema& schema) {
  return owner_of(source, SourceKind::image, schema);
}

}  // namespace headrace::detail
