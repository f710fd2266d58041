// Streams photographs into a loop of your own, with the usual recipe for ImageNet: a random crop
// resized to 224x224, a flip, and normalization.
// usage: stream_crops FOLDER

#include <cstdint>
#include <iostream>

#include <headrace/headrace.h>

namespace hr = headrace;

int main(int count, char** arguments) try {
  if (count != 2) throw hr::UsageError("usage: stream_crops FOLDER");

  const auto [train, valid] = hr::split(hr::open(arguments[1]), {.valid_fraction = 0.2});
  // clang-format off
  auto stream = hr::DataStream(train, hr::ShuffledScheme{.batch_size = 128}, {.seed = 1})
              | hr::RandomResizedCrop(224, 224)
              | hr::RandomFlip()
              | hr::ScaleAndShift(1.0 / 255, 0)
              | hr::Normalize({0.485, 0.456, 0.406}, {0.229, 0.224, 0.225});
  // clang-format on

  hr::Loader loader(stream);
  for (const hr::Batch& batch : loader) {                   // one epoch
    const auto pixels = batch["features"].values<float>();  // (128, 3, 224, 224)
    const auto labels = batch["targets"].values<std::int64_t>();
    // Your training step goes here.
    std::cout << labels.size() << " labels, and " << pixels.size() << " floats\n";
  }
  std::cout << loader.profile();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
