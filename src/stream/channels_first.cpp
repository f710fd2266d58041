#include "src/stream/channels_first.h"

#include <algorithm>
#include <cstring>

#include "src/base/core/fail.h"
#include "src/stream/kinds.h"

namespace headrace::detail {

std::vector<std::size_t> ChannelsFirstStep::select(const Schema& schema) const {
  std::vector<std::size_t> images = named_or_images(schema);
  std::erase_if(images, [&](std::size_t index) {
    const SourceSpec& image = schema.sources[index];
    return has_picture_axes(image) && !image.is_channels_last && !seems_channels_last(image);
  });
  return images;
}

SourceSpec ChannelsFirstStep::output(SourceSpec input) const {
  if (input.shape.size() != 3 || !(input.is_channels_last || seems_channels_last(input))) {
    fail<UsageError>("channels_first: expected (height, width, channel), got '{}'",
                     to_string(input));
  }
  std::ranges::rotate(input.shape, input.shape.end() - 1);
  input.is_channels_last = false;
  return input;
}

Tensor ChannelsFirstStep::apply(Tensor input, const StepCall& /*call*/) const {
  const Shape& shape = input.shape();
  const std::int64_t pixels = shape[0] * shape[1];
  Tensor result = uninitialised_tensor(input.dtype(), {shape[2], shape[0], shape[1]});
  visit_dtype(input.dtype(), [&]<typename T>(T) {
    const T* values = input.values<T>().data();
    T* next = result.values<T>().data();
    for (std::int64_t channel = 0; channel < shape[2]; ++channel) {
      for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
        *next++ = values[pixel * shape[2] + channel];
      }
    }
  });
  return result;
}

}  // namespace headrace::detail
