// The kinds of step in step.h that take images.

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/plain_moves.h"
#include "src/image/shape.h"
#include "src/stream/source_roles.h"
#include "src/stream/step.h"

namespace headrace::detail {
namespace {

/// As far as the sources' shapes show it.
void require_equal_sizes(const Step& step, const SourceSpec& first, const SourceSpec& second) {
  if (!is_image(first) || !first.has_fixed_shape()) return;
  if (!is_image(second) || !second.has_fixed_shape()) return;
  if (std::ranges::equal(std::span(first.shape).last(2), std::span(second.shape).last(2))) return;
  fail<UsageError>("{}: '{}' and '{}' differ in size, and would not line up", step.name(),
                   to_string(first), to_string(second));
}

}  // namespace

std::vector<std::size_t> ImageStep::select(const Schema& schema) const {
  if (which_sources().empty()) return prefer_images(schema, Step::select(schema));
  return Step::select(schema);
}

SourceSpec ImageStep::output(SourceSpec input) const {
  if (!is_image(input)) {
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
  std::vector<std::size_t> selected = ImageStep::select(schema);
  const auto is_selected = [&](const SourceSpec& source) {
    return std::ranges::count(selected, &source - schema.sources.data()) > 0;
  };
  for (const std::string& mask : masks_) {
    const SourceSpec* source = find_source(schema, mask);
    if (source != nullptr && !is_selected(*source))
      selected.push_back(source - schema.sources.data());
  }
  if (const SourceSpec* left = image_left_behind(schema, selected, !which_sources().empty())) {
    fail<UsageError>(
        "{}: '{}' is an image too, and would no longer line up; name it in masks or which_sources",
        name(), to_string(*left));
  }
  if (needs_equal_sizes()) {
    for (const std::size_t index : selected) {
      require_equal_sizes(*this, schema.sources[selected[0]], schema.sources[index]);
    }
  }
  return selected;
}

Tensor GeometricStep::apply(Tensor input, const StepCall& call) const {
  if (input.size() == 0) fail<BadImage>("{}: the image is empty", name());
  Route route;
  route.start(image_size(input.shape()));
  extend(route, call);
  route.trace_back();  // Refuses a result that is too large.
  return follow_plainly(route, std::move(input));
}

bool GeometricStep::is_mask(std::string_view source) const {
  return std::ranges::find(masks_, source) != masks_.end();
}

Shape GeometricStep::output_shape(const SourceSpec& image) const {
  const bool can_blend = image.dtype == DType::uint8 || is_float32_or_64(image.dtype);
  if (filter_for(image.name) != Resample::nearest && !can_blend) {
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
