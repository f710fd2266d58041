// The part of `Placer` that moves images, and makes all that belongs to them follow.

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/image/coordinates.h"
#include "src/stream/kinds.h"
#include "src/stream/placer.h"
#include "src/stream/selection.h"

namespace headrace::detail {
namespace {

/// Throws `UsageError` if the two have fixed shapes whose heights or widths differ.
void require_equal_sizes(const Step& step, const SourceSpec& first, const SourceSpec& second) {
  if (!first.has_fixed_shape() || !second.has_fixed_shape()) return;
  if (std::ranges::equal(std::span(first.shape).last(2), std::span(second.shape).last(2))) return;
  fail<UsageError>("{}: '{}' and '{}' differ in size, and would not line up", step.name(),
                   to_string(first), to_string(second));
}

/// Boxes or points as steps give them.
SourceSpec as_float_coordinates(SourceSpec source, BoxFormat format) {
  source.dtype = DType::float32;
  source.id_count = 0;
  if (source.kind != SourceKind::boxes) return source;
  source.shape.back() = 4;
  source.box_format = format;
  return source;
}

}  // namespace

void Placer::place_geometry(const PlacedStep& begun) {
  const GeometricStep& step = *begun.as<GeometricStep>();
  for (const std::size_t source : step.named_masks(segment_.schema)) take_as_mask(source);
  std::vector<std::size_t> images = step.select(segment_.schema);
  std::vector<std::size_t> masks = step.named_masks(segment_.schema);

  // A mask that is named, and whose own image stays, follows the first that moves.
  const auto is_stray = [&](std::size_t source) {
    const SourceSpec* own = image_of(spec(source), segment_.schema);
    return std::ranges::count(masks, source) > 0 &&
           (own == nullptr || std::ranges::count(images, index_of(*own)) == 0);
  };
  std::vector<SlotSpec> boxes;
  if (step.needs_boxes() && !images.empty()) {
    // All images go by the same boxes, so the one that takes those with it moves last.
    boxes = {boxes_of(images, step)};
    const std::size_t owner = index_of(*image_of(boxes[0].spec, segment_.schema));
    std::ranges::stable_partition(images, [&](std::size_t image) { return image != owner; });
  }
  for (const std::size_t image : images) {
    bring_channels_first(image, begun);
    const SourceSpec before = spec(image);
    PlacedStep follower = begun;
    PlacedStep leader = begun;
    leader.given = boxes;
    follower.from = move_picture(image, SourceKind::image, leader);
    for (std::size_t source = 0; source < source_count(); ++source) {
      if (std::ranges::count(images, source) > 0) continue;
      if (image_of(spec(source), segment_.schema) != &spec(image) && !is_stray(source)) continue;
      std::erase(masks, source);
      if (has_coordinates(spec(source))) {
        move_coordinates(source, follower);
      } else if (is_pixel_map(spec(source))) {
        bring_channels_first(source, begun);
        if (step.needs_equal_sizes()) require_equal_sizes(step, before, spec(source));
        move_picture(source, *spec(source).kind, follower);
      }
    }
  }
  for (const std::size_t mask : masks) move_picture(mask, SourceKind::mask, begun);
}

SlotSpec Placer::boxes_of(std::span<const std::size_t> images, const Operation& step) {
  for (std::size_t source = 0; source < source_count(); ++source) {
    if (spec(source).kind != SourceKind::boxes) continue;
    const SourceSpec* image = image_of(spec(source), segment_.schema);
    if (image != nullptr && std::ranges::count(images, index_of(*image)) > 0) {
      return {history(source).slot, spec(source)};
    }
  }
  fail<UsageError>("{}: it goes by an image's boxes, and '{}' has none", step.name(),
                   spec(images[0]).name);
}

void Placer::take_as_mask(std::size_t source) {
  // The only image is moved as a mask is, but is still what the other transformers change.
  const bool is_only_image =
      spec(source).kind == SourceKind::image &&
      std::ranges::count(segment_.schema.sources, SourceKind::image, &SourceSpec::kind) == 1;
  if (spec(source).kind == SourceKind::mask || is_only_image) return;
  spec(source).kind = SourceKind::mask;
  segment_.schema = with_kinds(std::move(segment_.schema));
  const SourceHistory& past = history(source);
  if (!past.is_as_stored || past.slot >= segment_.inputs.sources.size()) return;
  segment_.inputs.sources[past.slot].kind = SourceKind::mask;
  segment_.inputs = with_kinds(std::move(segment_.inputs));
}

std::size_t Placer::move_picture(std::size_t source, SourceKind kind, PlacedStep placed) {
  const GeometricStep& step = *placed.as<GeometricStep>();
  if (step.reduces_decoding() && kind == SourceKind::image && !history(source).is_as_stored) {
    const PlacedStep* earlier = segment_.steps_for(history(source).slot).back();
    fail<UsageError>("{}: with reduced_decode it must come first, but {} comes before it",
                     step.name(), earlier->operation->name());
  }
  if (auto& padding = history(source).padding) {
    const auto holds_mask = [&](const SourceHistory& past) {
      return past.slot == padding->mask_slot;
    };
    const auto mask = std::ranges::find_if(segment_.histories, holds_mask);
    const bool mask_follows =
        mask != segment_.histories.end() && is_pixel_map(spec(mask - segment_.histories.begin()));
    if (!mask_follows) padding->run = 0;
  }
  placed.action = placed.from ? Action::follow : Action::move;
  placed.input = spec(source);
  placed.input.kind = kind;
  placed.input.is_padded = false;
  SourceSpec output = step.output(placed.input);
  output.kind = spec(source).kind;
  return add(std::move(placed), source, std::move(output));
}

void Placer::move_coordinates(std::size_t source, PlacedStep step) {
  const bool loses_rows = spec(source).kind == SourceKind::boxes &&
                          spec(source).shape.size() == 2 && step.as<GeometricStep>()->cuts_off();
  const auto with_any_rows = [](SourceSpec rows) {
    rows.shape[0] = varying;
    rows.is_padded = false;
    return rows;
  };
  step.action = Action::map_coordinates;
  step.input = spec(source);
  step.output = as_float_coordinates(spec(source), spec(source).box_format);
  step.loses_rows = loses_rows;
  const std::size_t mapping =
      add(step, source, loses_rows ? with_any_rows(step.output) : step.output);
  if (!loses_rows) {
    if (history(source).padding) restore_padding(source, step);
    return;
  }
  step.action = Action::keep_rows;
  step.from = mapping;
  for (std::size_t other = 0; other < source_count(); ++other) {
    if (owner_of(spec(other), SourceKind::boxes, segment_.schema) != &spec(source)) continue;
    if (spec(other).shape.empty()) {
      fail<UsageError>("{}: '{}' has no row for each of '{}'", step.operation->name(),
                       to_string(spec(other)), spec(source).name);
    }
    step.input = spec(other);
    add(step, other, with_any_rows(spec(other)));
  }
}

void Placer::convert_coordinates(std::size_t source, BoxFormat format, PlacedStep step) {
  if (is_relative(format) || is_relative(spec(source).box_format)) {
    const SourceSpec* image = image_of(spec(source), segment_.schema);
    if (image != nullptr) bring_channels_first(index_of(*image), step);
    if (image == nullptr || !has_picture_axes(*image) || image->is_channels_last) {
      fail<UsageError>(
          "relative boxes need the size of their image, and '{}' has none of (channel, height, "
          "width) here; convert them before it is flattened, reordered or dropped",
          spec(source).name);
    }
    step.from = segment_.steps.size();
    segment_.steps.push_back({.action = Action::move,
                              .slot = history(index_of(*image)).slot,
                              .input = *image,
                              .output = *image,
                              .branch = step.branch,
                              .stage = step.stage});
  }
  step.action = Action::map_coordinates;
  step.input = spec(source);
  step.output = as_float_coordinates(spec(source), format);
  add(step, source, step.output);
  if (history(source).padding) restore_padding(source, step);
}

void Placer::convert_stored_coordinates() {
  for (std::size_t source = 0; source < source_count(); ++source) {
    const SourceSpec& stored = spec(source);
    if (!has_coordinates(stored) || image_of(stored, segment_.schema) == nullptr) continue;
    if (as_float_coordinates(stored, BoxFormat::xyxy) == stored) continue;
    convert_coordinates(source, BoxFormat::xyxy, {.stage = decode_stage});
  }
}

}  // namespace headrace::detail
