#include "src/stream/kinds.h"

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "src/base/core/strings.h"
#include "src/image/shape.h"

namespace headrace::detail {
namespace {

using enum SourceKind;

struct KindWords {
  SourceKind kind;
  /// Each has a space before it and after it.
  std::string_view words;
};

/// COCO's "bbox" is a corner and a size, and other people's is two corners, so it tells nothing.
constexpr std::array<KindWords, 7> kind_words = {
    {{mask, " mask masks seg segmentation trimap "},
     {depth, " depth disparity "},
     {boxes, " box boxes "},
     {unknown, " bbox bboxes "},
     {points, " points keypoints landmarks "},
     {label, " label labels target targets class classes cls y "},
     {text, " text txt caption captions json "}}};

constexpr std::string_view image_words = " features image images img pixels x ";

/// The runs of letters in a name, last first, each with a space before it and after it.
std::vector<std::string> words_backwards(std::string_view name) {
  std::vector<std::string> words{" "};
  for (const char letter : lower_case(name) + ' ') {
    if (letter >= 'a' && letter <= 'z') {
      words.back() += letter;
    } else if (words.back().size() > 1) {
      words.back() += ' ';
      words.emplace_back(" ");
    }
  }
  return {words.rbegin() + 1, words.rend()};
}

/// What the last word that tells anything says. Words for images count only if no other does.
std::optional<SourceKind> kind_in_name(std::string_view name) {
  std::optional<SourceKind> found;
  for (const std::string& word : words_backwards(name)) {
    for (const auto& [kind, words] : kind_words) {
      if (words.find(word) != std::string_view::npos) return kind;
    }
    if (image_words.find(word) != std::string_view::npos) found = image;
  }
  return found;
}

bool may_end_in(const Shape& shape, std::int64_t length) {
  return !shape.empty() &&
         (shape.back() == length || (shape.back() == varying && shape.size() > 1));
}

bool suits_boxes(const SourceSpec& source) {
  return source.shape.size() <= 2 && may_end_in(source.shape, 4);
}

bool has_pixel_type(const SourceSpec& source) {
  return source.dtype == DType::uint8 || source.dtype == DType::uint16 || is_floating(source.dtype);
}

std::int64_t channel_count(const SourceSpec& source) {
  const bool is_last = source.is_channels_last || seems_channels_last(source);
  return is_last ? source.shape.back() : channels_of(source.shape);
}

/// For a source whose name says `named`.
SourceKind kind_as_named(const SourceSpec& source, SourceKind named) {
  const bool is_picture = has_picture_axes(source);
  const SourceKind otherwise = is_picture ? unknown : other;
  switch (named) {
    case image:
    case depth:
      return is_picture ? named : other;
    case boxes:
      return suits_boxes(source) ? boxes : otherwise;
    case points:
      return may_end_in(source.shape, 2) ? points : otherwise;
    case label:
      if (!is_picture) return label;
      return !is_floating(source.dtype) && channel_count(source) == 1 ? mask : unknown;
    case text:
      return source.dtype == DType::uint8 && source.shape.size() == 1 ? text : other;
    case unknown:
      return suits_boxes(source) ? unknown : otherwise;
    default:
      return named;
  }
}

/// Nothing for a picture that only the company it keeps can tell.
std::optional<SourceKind> kind_by_itself(const SourceSpec& source) {
  if (const auto named = kind_in_name(source.name)) return kind_as_named(source, *named);
  if (!has_picture_axes(source)) return other;
  if (!has_pixel_type(source)) return unknown;
  return channel_count(source) == 3 ? std::optional(image) : std::nullopt;
}

void find_kinds(std::vector<SourceSpec>& sources) {
  for (SourceSpec& source : sources) {
    if (!source.kind) source.kind = kind_by_itself(source);
  }
  const auto may_be_image = [](const SourceSpec& source) {
    return source.kind.value_or(image) == image;
  };
  const bool has_one_picture = std::ranges::count_if(sources, may_be_image) == 1;
  for (SourceSpec& source : sources) {
    if (!source.kind) source.kind = has_one_picture ? image : unknown;
  }
}

/// The source of a kind that `source` is named after, as "left_mask" is after "left", or else the
/// first.
const SourceSpec* likely_owner(const SourceSpec& source, SourceKind kind, const Schema& schema) {
  const SourceSpec* first = nullptr;
  for (const SourceSpec& owner : schema.sources) {
    if (owner.kind != kind) continue;
    if (source.name.starts_with(owner.name + '_')) return &owner;
    if (first == nullptr) first = &owner;
  }
  return first;
}

/// Whether its first axis is like that of some boxes. Where their number is fixed, that is chance
/// too often to go by, but for a label.
bool has_row_for_each(const SourceSpec& source, const SourceSpec& some_boxes) {
  if (some_boxes.shape.size() != 2 || source.shape.empty()) return false;
  if (source.shape[0] != some_boxes.shape[0]) return false;
  if (source.kind == label) return true;
  if (source.kind == mask || source.kind == points) {
    return source.shape.size() == 3 && source.shape[0] != 1;
  }
  return source.kind == other && source.shape[0] == varying && source.name != "features";
}

void find_owner(SourceSpec& source, const Schema& schema) {
  const SourceSpec* owner = likely_owner(source, boxes, schema);
  if (owner == nullptr || !has_row_for_each(source, *owner)) {
    if (!is_pixel_map(source) && !has_coordinates(source)) return;
    owner = likely_owner(source, image, schema);
  }
  if (owner != nullptr) source.belongs_to = owner->name;
}

void check_declaration(const SourceSpec& source) {
  const bool is_short =
      source.shape.empty() || source.shape.back() == 0 || source.shape.back() == 1;
  if (source.kind == boxes && !suits_boxes(source)) {
    fail<UsageError>("'{}' cannot be boxes, which are (count, 4) or (4)", to_string(source));
  }
  if (source.kind == points && is_short) {
    fail<UsageError>("'{}' cannot be points, whose last axis starts with x and y",
                     to_string(source));
  }
  if (source.belongs_to == source.name && !source.name.empty()) {
    fail<UsageError>("'{}' cannot belong to itself", source.name);
  }
}

}  // namespace

Schema with_kinds(Schema schema) {
  find_kinds(schema.sources);
  for (SourceSpec& source : schema.sources) {
    check_declaration(source);
    if (source.belongs_to.empty()) find_owner(source, schema);
  }
  return schema;
}

Schema without_kinds(Schema schema) {
  for (SourceSpec& source : schema.sources) {
    source.kind.reset();
    source.belongs_to.clear();
    source.box_format = BoxFormat::xyxy;
    source.is_upright.reset();
  }
  return schema;
}

void rename_source(SourceSpec& source, std::string_view name) {
  if (std::exchange(source.name, name) == name) return;
  const std::optional<SourceKind> named = kind_in_name(name);
  if (!named || (named == image && source.kind == image)) return;
  const bool is_now_input = source.kind == label && named == image;
  if (source.kind == image || source.kind == other || source.kind == unknown || is_now_input) {
    source.kind.reset();
  }
}

bool is_named_as_label(std::string_view name) {
  return kind_in_name(name) == label;
}

bool is_named_as_image(std::string_view name) {
  return kind_in_name(name) == image;
}

bool seems_channels_last(const SourceSpec& source) {
  const Shape& shape = source.shape;
  return !source.is_channels_last && ends_in_channels(shape) && shape[0] != 2 && shape[0] != 4;
}

bool is_pixel_map(const SourceSpec& source) {
  return (source.kind == mask || source.kind == depth) && has_picture_axes(source);
}

const SourceSpec* owner_of(const SourceSpec& source, SourceKind kind, const Schema& schema) {
  const SourceSpec* owner = &source;
  // The count ends a walk among sources that belong to one another.
  for (std::size_t left = schema.sources.size(); left > 0 && !owner->belongs_to.empty(); --left) {
    owner = find_named(schema.sources, owner->belongs_to);
    if (owner == nullptr || owner->kind == kind) return owner;
  }
  return nullptr;
}

}  // namespace headrace::detail
