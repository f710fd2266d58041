#include "src/stream/kinds.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "src/base/core/strings.h"
#include "src/base/text/calls.h"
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

bool is_row_or_column(const SourceSpec& source) {
  return source.shape.size() == 2 && std::ranges::count(source.shape, 1) > 0;
}

std::int64_t channel_count(const SourceSpec& source) {
  const bool is_last = source.is_channels_last || seems_channels_last(source);
  return is_last ? source.shape.back() : channels_of(source.shape);
}

/// The kind of a source whose name suggests `named`, which its type and shape may overrule.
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
      if (!is_picture || is_row_or_column(source)) return label;
      return !is_floating(source.dtype) && channel_count(source) == 1 ? mask : unknown;
    case text:
      return source.dtype == DType::uint8 && source.shape.size() == 1 ? text : other;
    case unknown:
      return suits_boxes(source) ? unknown : otherwise;
    default:
      return named;
  }
}

/// The kind that a source's own name, type and shape tell. Nothing for a picture whose kind depends
/// on the other sources.
std::optional<SourceKind> kind_by_itself(const SourceSpec& source) {
  if (const auto named = kind_in_name(source.name)) return kind_as_named(source, *named);
  if (!has_picture_axes(source)) return other;
  if (!has_pixel_type(source)) return unknown;
  return channel_count(source) == 3 ? std::optional(image) : std::nullopt;
}

/// Whether a source that is plain by itself may be an annotation, given the others.
bool is_in_doubt(const SourceSpec& source, const std::vector<SourceSpec>& sources) {
  const std::optional<SourceKind> named = kind_in_name(source.name);
  return std::ranges::any_of(sources, [&](const SourceSpec& another) {
    // Several points in one vector, in who knows which order.
    if (another.kind == image)
      return named == points && source.shape.size() == 1 && source.kind == other;
    // A mask, or a one-hot row for each box.
    return another.kind == boxes && named == label && source.kind == mask &&
           source.shape.size() == 2 && source.shape[1] != varying &&
           source.shape[0] == another.shape[0];
  });
}

void find_kinds(std::vector<SourceSpec>& sources) {
  std::vector<SourceSpec*> undeclared;
  for (SourceSpec& source : sources) {
    if (source.kind) continue;
    source.kind = kind_by_itself(source);
    undeclared.push_back(&source);
  }
  const auto may_be_image = [](const SourceSpec& source) {
    return source.kind.value_or(image) == image;
  };
  const bool has_one_picture = std::ranges::count_if(sources, may_be_image) == 1;
  for (SourceSpec* source : undeclared) {
    if (!source->kind) source->kind = has_one_picture ? image : unknown;
  }
  for (SourceSpec* source : undeclared) {
    if (is_in_doubt(*source, sources)) source->kind = unknown;
  }
}

/// A name without the words that tell a kind: "car" for "car_boxes", and "2" for "image2".
std::string stem_of(std::string_view name) {
  std::string stem;
  for (const std::string& word : words_backwards(name)) {
    if (!kind_in_name(word)) stem += word;
  }
  std::ranges::copy_if(name, std::back_inserter(stem),
                       [](char letter) { return letter >= '0' && letter <= '9'; });
  return stem;
}

/// The sources of a kind that `source` may belong to. If it is named after one, as "left_mask" is
/// after "left" or "left_image", that is the only one.
std::vector<const SourceSpec*> likely_owners(const SourceSpec& source, SourceKind kind,
                                             const Schema& schema) {
  std::vector<const SourceSpec*> all;
  std::vector<const SourceSpec*> named_alike;
  std::vector<const SourceSpec*> named_first;
  for (const SourceSpec& owner : schema.sources) {
    if (owner.kind != kind) continue;
    all.push_back(&owner);
    if (stem_of(owner.name) == stem_of(source.name)) named_alike.push_back(&owner);
    if (source.name.starts_with(owner.name + '_')) named_first.push_back(&owner);
  }
  if (named_alike.size() == 1) return named_alike;
  return named_first.size() == 1 ? named_first : all;
}

/// Whether its first axis is like that of some boxes. Where their number is fixed, that is chance
/// too often to go by, but for a label.
bool has_row_for_each(const SourceSpec& source, const SourceSpec& some_boxes) {
  if (some_boxes.shape.size() != 2 || source.shape.empty()) return false;
  if (source.shape[0] != some_boxes.shape[0]) return false;
  if (source.kind == label) return true;
  if (source.kind == points) return source.shape.size() == 3;
  if (source.kind == mask) return source.shape.size() == 3 && source.shape[0] != 1;
  return source.kind == other && source.shape[0] == varying && source.name != "features";
}

/// What a source may belong to. More than one is a doubt that only a declaration can settle.
std::vector<const SourceSpec*> possible_owners(const SourceSpec& source, const Schema& schema) {
  std::vector<const SourceSpec*> owners = likely_owners(source, boxes, schema);
  std::erase_if(owners, [&](const SourceSpec* owner) { return !has_row_for_each(source, *owner); });
  if (!owners.empty() || (!is_pixel_map(source) && !has_coordinates(source))) return owners;
  owners = likely_owners(source, image, schema);
  // Images of one size draw the same moves, and a map of another size than its image's is refused.
  if (is_pixel_map(source) && !owners.empty()) return {owners[0]};
  return owners;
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
    if (!source.belongs_to.empty()) continue;
    const std::vector<const SourceSpec*> owners = possible_owners(source, schema);
    if (owners.size() == 1) source.belongs_to = owners[0]->name;
  }
  return schema;
}

Schema with_new_kinds(Schema schema) {
  find_kinds(schema.sources);
  for (SourceSpec& source : schema.sources) {
    const std::vector<const SourceSpec*> owners = possible_owners(source, schema);
    const auto is_new = [](const SourceSpec* owner) {
      return owner->kind == boxes && owner->belongs_to.empty();
    };
    if (std::ranges::any_of(owners, is_new) && owner_of(source, boxes, schema) == nullptr) {
      source.belongs_to.clear();
    }
  }
  return with_kinds(std::move(schema));
}

void require_known_owners(const Schema& schema, std::string_view operation) {
  for (const SourceSpec& source : schema.sources) {
    if (!source.belongs_to.empty()) continue;
    const std::vector<const SourceSpec*> owners = possible_owners(source, schema);
    if (owners.size() < 2) continue;
    fail<UsageError>(
        "{}: cannot tell whether '{}' belongs to '{}' or to '{}'; start the pipeline with "
        "declare({}, belongs_to=NAME)",
        operation, source.name, owners[0]->name, owners[1]->name, word_text(source.name));
  }
}

bool may_hold_coordinates(const SourceSpec& source) {
  const std::optional<SourceKind> named = kind_in_name(source.name);
  return source.kind == unknown && (named == boxes || named == points || named == unknown);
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
