// The part of `Placer` for operations that hold pipelines of their own.

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/core/access.h"
#include "src/base/core/named.h"
#include "src/stream/kinds.h"
#include "src/stream/placer.h"
#include "src/stream/selection.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_slots = 1024;

/// The sources at one place in a segment.
struct Sources {
  Schema schema;
  std::vector<SourceHistory> histories;

  void add(SourceSpec spec, const SourceHistory& history) {
    schema.sources.push_back(std::move(spec));
    histories.push_back(history);
  }
};

Sources sources_of(const Segment& segment) {
  return {segment.schema, segment.histories};
}

void set_sources(Segment& segment, Sources sources) {
  segment.schema = std::move(sources.schema);
  segment.histories = std::move(sources.histories);
}

/// Makes `joined` fit the examples of another branch too: an axis on which they differ varies.
void join(SourceSpec& joined, const SourceSpec& other, std::string_view operation) {
  if (joined.dtype != other.dtype || joined.shape.size() != other.shape.size() ||
      joined.is_channels_last != other.is_channels_last || joined.box_format != other.box_format) {
    fail<UsageError>(
        "{}: its branches must agree in type and layout, but one gives '{}' and another '{}'",
        operation, to_string(joined), to_string(other));
  }
  for (std::size_t axis = 0; axis < joined.shape.size(); ++axis) {
    if (joined.shape[axis] != other.shape[axis]) joined.shape[axis] = varying;
  }
  joined.is_padded &= other.is_padded;
  if (other.kind != SourceKind::mask) return;
  joined.kind = other.kind;
  joined.belongs_to = other.belongs_to;
}

void join(Sources& joined, const Sources& other, std::string_view operation) {
  if (!std::ranges::equal(joined.histories, other.histories, {}, &SourceHistory::slot,
                          &SourceHistory::slot) ||
      !std::ranges::equal(joined.schema.sources, other.schema.sources, {}, &SourceSpec::name,
                          &SourceSpec::name)) {
    fail<UsageError>("{}: its branches cannot add, drop or rename sources", operation);
  }
  for (std::size_t source = 0; source < joined.histories.size(); ++source) {
    join(joined.schema.sources[source], other.schema.sources[source], operation);
    SourceHistory& ours = joined.histories[source];
    const SourceHistory& theirs = other.histories[source];
    ours.is_as_stored &= theirs.is_as_stored;
    ours.holds_bytes |= theirs.holds_bytes;
    if (!theirs.padding) ours.padding.reset();
    if (ours.padding && ours.padding->run != theirs.padding->run) ours.padding->run = 0;
  }
}

/// The image gets the view's name, and the others that name or the view's number after their own.
void name_view(Schema& view, const std::string& image, const std::string& name,
               std::size_t number) {
  const std::string ending = '_' + (name.empty() ? std::to_string(number) : name);
  const auto renamed = [&](const std::string& old) {
    return old == image && !name.empty() ? name : old + ending;
  };
  for (SourceSpec& source : view.sources) {
    source.name = renamed(source.name);
    if (!source.belongs_to.empty()) source.belongs_to = renamed(source.belongs_to);
  }
}

}  // namespace

std::size_t Branching::select(const Schema& schema) const {
  const std::vector<std::size_t> images = named_or_images(schema);
  if (images.size() != 1) {
    fail<UsageError>("{}: it takes one image, and got {}; name one in which_sources", name(),
                     images.size());
  }
  if (!has_picture_axes(schema.sources[images[0]])) {
    fail<UsageError>("{}: expected (channel, height, width) or (height, width), got '{}'", name(),
                     to_string(schema.sources[images[0]]));
  }
  return images[0];
}

void Placer::place_nested(const Pipeline& pipeline, const Operation& outer) {
  for (const Transformer& transformer : pipeline.transformers()) {
    const std::shared_ptr<const Operation>& operation = Access::impl(transformer);
    if (place(begin(operation))) continue;
    fail<UsageError>("{}: it takes transformers that change one example, and {} is none",
                     outer.name(), operation->name());
  }
}

void Placer::place_choice(PlacedStep step) {
  const Choice& choice = *step.as<Choice>();
  if (choice.branches().size() == 1) return place_nested(choice.branches()[0], choice);
  // The channels move now, or they might move in some branches and not in others.
  for (std::size_t source = 0; source < source_count(); ++source) {
    if (spec(source).kind == SourceKind::image || is_pixel_map(spec(source))) {
      bring_channels_first(source, step);
    }
  }
  const std::size_t choosing = segment_.steps.size();
  step.action = Action::choose;
  segment_.steps.push_back(step);

  const Sources before = sources_of(segment_);
  std::optional<Sources> after;
  for (std::size_t number = 0; number < choice.branches().size(); ++number) {
    set_sources(segment_, before);
    branch_ = Branch{choosing, number};
    place_nested(choice.branches()[number], choice);
    if (!after) after = sources_of(segment_);
    join(*after, sources_of(segment_), choice.name());
  }
  branch_ = step.branch;
  set_sources(segment_, std::move(*after));
}

void Placer::place_views(const PlacedStep& begun) {
  const Branching& branching = *begun.as<Branching>();
  const std::size_t image = branching.select(segment_.schema);
  require_known_kinds(segment_.schema, std::array{image}, branching.name());
  spec(image).kind = SourceKind::image;
  segment_.schema = with_kinds(std::move(segment_.schema));

  const Sources before = sources_of(segment_);
  const SourceSpec& picture = before.schema.sources[image];
  Sources shown;
  Sources after{{.classes = before.schema.classes}, {}};
  std::size_t place = 0;
  for (std::size_t source = 0; source < before.histories.size(); ++source) {
    const SourceSpec& own = before.schema.sources[source];
    const bool is_annotation = is_pixel_map(own) || has_coordinates(own) ||
                               owner_of(own, SourceKind::boxes, before.schema) != nullptr;
    const bool is_shown =
        source == image || (is_annotation && image_of(own, before.schema) == &picture);
    if (source == image) place = after.histories.size();
    (is_shown ? shown : after).add(own, before.histories[source]);
  }

  for (std::size_t number = 0; number < branching.views().size(); ++number) {
    const auto& [pipeline, name] = branching.views()[number];
    set_sources(segment_, shown);
    for (std::size_t source = 0; source < source_count(); ++source) {
      if (segment_.slot_count >= most_slots) {
        fail<UsageError>("{}: an example may have up to {} sources in all its views",
                         branching.name(), most_slots);
      }
      PlacedStep copy = begun;
      copy.action = Action::copy;
      copy.from = std::exchange(history(source).slot, segment_.slot_count);
      copy.slot = segment_.slot_count++;
      copy.input = copy.output = spec(source);
      segment_.steps.push_back(std::move(copy));
      if (history(source).padding) history(source).padding->run = 0;
    }
    place_nested(pipeline, branching);
    name_view(segment_.schema, picture.name, name, number);
    for (std::size_t source = 0; source < source_count(); ++source, ++place) {
      if (after.schema.contains(spec(source).name)) {
        fail<UsageError>("{}: two sources would be called '{}'", branching.name(),
                         spec(source).name);
      }
      after.schema.sources.insert(after.schema.sources.begin() + place, spec(source));
      after.histories.insert(after.histories.begin() + place, history(source));
    }
  }
  if (!after.schema.contains("targets")) after.schema.classes.clear();
  set_sources(segment_, std::move(after));
}

}  // namespace headrace::detail
