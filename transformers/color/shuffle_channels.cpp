#include <algorithm>

#include "transformers/color/in_place.h"

namespace headrace {
namespace detail {
namespace {

/// `order` is from 0 to below 6. Its remainders by 3 and by 2 each choose one swap.
void shuffle_channels(const Canvas& image, double order) {
  if (image.channels == 1) return;
  const auto swap = [&](int one, int other) {
    const auto plane = [&](int channel) { return image.data + channel * image.size.area(); };
    if (one != other) std::swap_ranges(plane(one), plane(one + 1), plane(other));
  };
  swap(2, static_cast<int>(order) % 3);
  swap(1, static_cast<int>(order) % 2);
}

class ShuffleChannelsStep final : public InPlaceStep {
 public:
  explicit ShuffleChannelsStep(const ColorOptions& options)
      : InPlaceStep("shuffle_channels", options, shuffle_channels, {0, 6}) {}
};

}  // namespace

Declaration declare_shuffle_channels() {
  return declare<ShuffleChannelsStep>({.class_name = "ShuffleChannels",
                                       .group = Group::color,
                                       .summary = "Puts the channels in a random order.",
                                       .details = "It takes uint8 images of 1 or 3 channels.",
                                       .example = "shuffle_channels(probability=0.5)",
                                       .picture = "The input, and four orders of the channels"});
}

}  // namespace detail

ShuffleChannels::ShuffleChannels(const ColorOptions& options)
    : Transformer(detail::make_operation<detail::ShuffleChannelsStep>(options)) {}

}  // namespace headrace
