#include "tests/support/pipelines.h"

#include <algorithm>

#include "headrace/color_transformers.h"
#include "headrace/geometry_transformers.h"
#include "headrace/policies.h"

namespace headrace::testing {
namespace {

/// One value for each channel.
std::vector<double> random_levels(Random& random, int channels) {
  std::vector<double> levels(random.uniform() < 0.5 ? 1 : channels);
  for (double& level : levels) level = random.integer(1, 255);
  return levels;
}

Pad random_pad(Random& random, int channels) {
  const auto margin = [&] { return static_cast<int>(random.integer(0, 12)); };
  const auto mode = static_cast<PadMode>(std::max<int>(0, random.integer(-2, 3)));
  PadOptions options{mode};
  if (mode == PadMode::constant) options.fill = random_levels(random, channels);
  return {margin(), margin(), margin(), margin(), options};
}

/// One transformer, or a few where one needs the others in order to fit.
Pipeline random_link(Random& random, int channels) {
  const auto height = static_cast<int>(random.integer(1, 48));
  const auto width = static_cast<int>(random.integer(1, 48));
  const auto filter = static_cast<Resample>(random.integer(0, 2));
  const MinimumImageDimensions upscale(height, width, {.resample = filter});
  switch (random.integer(0, 25)) {
    case 0:
      return Resize(height, width, {.resample = filter});
    case 1:
      return Resize(std::min(height, 20), {.resample = filter});
    case 2:
      return upscale | CenterCrop(height, width);
    case 3:
    case 4:
      return upscale | RandomFixedSizeCrop(height, width);
    case 5:
      return RandomFlip();
    case 6:
      return RandomFlip({.direction = FlipDirection::vertical});
    case 7:
      return ScaleAndShift(3 * random.uniform() - 1, 10 * random.uniform());
    case 8:
      return Cast(DType::uint8);
    case 9:
    case 10:
      return RandomResizedCrop(height, width, {.resample = filter});
    case 11:
      return CenterResizedCrop(height, width, {.resample = filter});
    case 12:
      return Normalize{random_levels(random, channels), random_levels(random, channels)};
    case 13:
    case 14:
      return random_pad(random, channels);
    case 15:
      return Random2DRotation({.resample = filter, .fill = random_levels(random, channels)});
    case 16:
      return GaussianBlur(5, {.probability = 0.8});
    case 17:
      return RandomErasing({.fill = random_levels(random, channels)});
    case 18:
      if (channels != 3) return {};
      return Cast(DType::uint8) | ColorJitter({0.4, 0.4, 0.4, 0.1}) |
             Grayscale({.probability = 0.5});
    case 19:
      return RandomAffine(
          {180.0, {0.3}, {0.3, 3}, 40.0, 20.0, filter, random_levels(random, channels)});
    case 20:
      return RandomPerspective({1, 0.9, filter, random_levels(random, channels)});
    case 21:
      return GridDistortion(3, 0.5, {.resample = filter}) | ElasticDistortion(9, 2);
    case 22:
      return ResizeLongestSide(height, {.resample = Resample::lanczos}) |
             PadToMultiple(7, {.placement = Placement::center});
    case 23:
      return ScaleJitter(height, width) | RandomZoomOut({.scale = {1, 2}});
    case 24:
      if (channels != 1 && channels != 3) return {};
      return Cast(DType::uint8) | RandAugment(3, 20, {.resample = filter}) | Solarize(99, {0.5});
    default:
      return Mapping([](Tensor image) { return image; });
  }
}

}  // namespace

Pipeline random_chain(Random& random, int channels) {
  Pipeline chain;
  for (auto links = random.integer(1, 5); links > 0; --links)
    chain |= random_link(random, channels);
  if (random.uniform() < 0.3) chain |= ChannelsLast();
  if (random.uniform() < 0.2) chain |= ScaleAndShift(2, 1);
  return random.uniform() < 0.3 ? chain | Flatten() : chain;
}

}  // namespace headrace::testing
