#include "src/stream/step.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "src/core/elements.h"
#include "src/core/named.h"
#include "src/image/bad_image.h"
#include "src/image/plain_moves.h"

namespace headrace::detail {
namespace {

bool is_image(const SourceSpec& source) {
  return source.shape.size() == 2 || source.shape.size() == 3;
}

}  // namespace

std::vector<std::size_t> Step::select(const Schema& schema) const {
  return named_or_features(schema);
}

Random Step::random(const StepCall& call) const {
  const PlacedExample& example = call.example;
  return {example.seed, name(), {example.epoch, example.position, call.occurrence}};
}

std::vector<std::size_t> GeometricStep::select(const Schema& schema) const {
  std::vector<std::size_t> selected = Step::select(schema);
  const auto holds_images = [&](std::size_t index) { return is_image(schema.sources[index]); };
  // With no image among them, they are all left for `output` to refuse.
  if (which_sources().empty() && std::ranges::any_of(selected, holds_images)) {
    std::erase_if(selected, std::not_fn(holds_images));
  }
  const SourceSpec* targets = find_named(schema.sources, "targets");
  if (targets != nullptr && is_image(*targets) &&
      std::ranges::count(which_sources(), "targets") == 0) {
    fail<UsageError>(
        "{}: '{}' is an image too, and would no longer line up; name it in which_sources", name(),
        to_string(*targets));
  }
  return selected;
}

SourceSpec GeometricStep::output(SourceSpec input) const {
  if (!is_image(input)) {
    fail<UsageError>("{}: expected (channel, height, width) or (height, width), got '{}'", name(),
                     to_string(input));
  }
  if (interpolates() && input.dtype != DType::uint8 && !is_floating(input.dtype)) {
    fail<UsageError>("{}: cannot interpolate '{}'; use resample=nearest, or cast it first", name(),
                     to_string(input));
  }
  try {
    const Size known = image_size(input.shape);
    const Size size = output_size(std::min(known.height, known.width) > 0 ? known : unknown_size);
    input.shape[input.shape.size() - 2] = size.height;
    input.shape[input.shape.size() - 1] = size.width;
  } catch (const BadImage& error) {
    fail<UsageError>("'{}': {}", to_string(input), error.what());
  }
  return input;
}

Tensor GeometricStep::apply(Tensor input, const StepCall& call) const {
  if (input.size() == 0) fail<BadImage>("{}: the image is empty", name());
  Route route;
  route.start(image_size(input.shape()));
  extend(route, call);
  route.trace_back();  // Refuses a result that is too large.
  return follow_plainly(route, std::move(input));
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

SourceSpec ReshapeStep::output(SourceSpec input) const {
  input.shape = reshape(input.shape);
  return input;
}

Tensor ReshapeStep::apply(Tensor input, const StepCall& /*call*/) const {
  return input.reshape(reshape(input.shape()));
}

SourceSpec RecordStep::output(SourceSpec input) const {
  return {std::move(input.name), DType::uint8, {varying}};
}

Tensor RecordStep::apply(Tensor input, const StepCall& call) const {
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  const Bytes bytes =
      convert(ArrayRecord{input.bytes().data(), input.shape()}, call.example, scratch);
  return {std::vector(bytes.begin(), bytes.end()), {std::ssize(bytes)}};
}

}  // namespace headrace::detail
