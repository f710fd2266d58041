// The kinds of step in step.h that take images.

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/plain_moves.h"
#include "src/image/shape.h"
#include "src/stream/kinds.h"
#include "src/stream/selection.h"
#include "src/stream/step.h"

namespace headrace::detail {

std::vector<std::size_t> ImageStep::select(const Schema& schema) const {
  return named_or_images(schema);
}

SourceSpec ImageStep::output(SourceSpec input) const {
  if (!has_picture_axes(input)) {
    fail<UsageError>("{}: expected (channel, height, width) or (height, width), got '{}'", name(),
                     to_string(input));
  }
  require_channels_first(input);
  try {
    input.shape = output_shape(input);
  } catch (const BadImage& error) {
    fail<UsageError>("'{}': {}", to_string(input), error.what());
  }
  return input;
}

std::vector<std::size_t> GeometricStep::select(const Schema& schema) const {
  std::vector<std::size_t> images = ImageStep::select(schema);
  if (which_sources().empty()) require_known_kinds(schema, images, name());
  require_known_owners(schema, name());
  const SourceSpec* targets = find_source(schema, "targets");
  const auto is_named = [&](const SourceSpec* source) {
    return source != nullptr && std::ranges::count(images, source - schema.sources.data()) > 0;
  };
  if (targets != nullptr && targets->kind == SourceKind::unknown && !is_named(targets)) {
    fail_as_unknown(*targets, name());
  }
  for (const std::size_t index : images) {
    const SourceSpec& source = schema.sources[index];
    if (may_hold_coordinates(source)) fail_as_unknown(source, name());
    if (!has_coordinates(source) || is_named(image_of(source, schema))) continue;
    fail<UsageError>("{}: '{}' can only move with its image; name that in which_sources", name(),
                     source.name);
  }
  const std::vector<std::size_t> masks = named_masks(schema);
  std::erase_if(images, [&](std::size_t index) {
    return has_coordinates(schema.sources[index]) || std::ranges::count(masks, index) > 0;
  });
  return images;
}

std::vector<std::size_t> GeometricStep::named_masks(const Schema& schema) const {
  std::vector<std::size_t> indices;
  for (const std::string& mask : masks_) {
    const SourceSpec* source = find_source(schema, mask);
    if (source == nullptr) continue;
    if (!has_picture_axes(*source)) {
      fail<UsageError>("{}: expected (channel, height, width) or (height, width), got '{}'", name(),
                       to_string(*source));
    }
    const std::size_t index = source - schema.sources.data();
    if (std::ranges::count(indices, index) == 0) indices.push_back(index);
  }
  return indices;
}

Tensor GeometricStep::apply(Tensor input, const StepCall& call) const {
  if (input.size() == 0) fail<BadImage>("{}: the image is empty", name());
  Route route;
  route.start(image_size(input.shape()));
  extend(route, call);
  for (const Move& move : route.moves()) {
    move.check_room_for_all();
    input = move_plainly(move, input);
  }
  return input;
}

Move GeometricStep::for_map(Move move, const SourceSpec& map) const {
  move.filter = filter_for(map);
  move.fill = fill_for(map);
  move.may_reduce = false;
  return move;
}

Shape GeometricStep::output_shape(const SourceSpec& image) const {
  const bool can_blend =
      image.dtype == DType::uint8 || image.dtype == DType::uint16 || is_float32_or_64(image.dtype);
  if (filter_for(image) != Resample::nearest && !can_blend) {
    fail<UsageError>(
        "{}: cannot interpolate '{}'; use resample=nearest, name it in masks, or cast it to "
        "float32 first",
        name(), to_string(image));
  }
  const Size known = image_size(image.shape);
  const Size size = output_size(std::min(known.height, known.width) > 0 ? known : unknown_size);
  Shape shape = image.shape;
  shape[shape.size() - 2] = size.height;
  shape[shape.size() - 1] = size.width;
  return shape;
}

Size GeometricStep::checked(Size size) const {
  if (size.height < 1 || size.width < 1 || size.area() > most_pixels) {
    fail<UsageError>("{}: expected a size of 1 to {} pixels, got {}x{}", name(), most_pixels,
                     size.height, size.width);
  }
  return size;
}

Size GeometricStep::grown_size(double height, double width) const {
  if (std::max(height, width) > most_pixels) {
    fail<BadImage>("{} would make it {}x{}, which is too large", name(), height, width);
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

SourceSpec InterleaveStep::output(SourceSpec input) const {
  SourceSpec result = ImageStep::output(std::move(input));
  result.is_channels_last = true;
  return result;
}

Shape InterleaveStep::interleaved(const Shape& image) {
  return {image[image.size() - 2], image.back(), channels_of(image)};
}

}  // namespace headrace::detail
