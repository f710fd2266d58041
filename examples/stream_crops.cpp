// Streams random crops of photographs into a loop of your own.
// usage: stream_crops FOLDER

#include <iostream>
#include <numeric>

#include <headrace/headrace.h>

namespace hr = headrace;
using namespace hr::literals;

int main(int count, char** arguments) try {
  if (count != 2) throw hr::UsageError("usage: stream_crops FOLDER");

  auto [train, valid] = hr::split(hr::open(arguments[1]), {.valid_fraction = 0.2});
  // clang-format off
  auto stream = hr::DataStream(train, hr::ShuffledScheme{.batch_size = 128}, {.seed = 1})
              | hr::MinimumImageDimensions(256, 256)
              | hr::RandomFixedSizeCrop(32, 32)
              | hr::ScaleAndShift(1.0 / 255, 0)
              | hr::Flatten();
  // clang-format on

  hr::Loader loader(stream, {.memory_budget = 256_MiB});
  for (const hr::Batch& batch : loader) {                   // one epoch
    const auto pixels = batch["features"].values<float>();  // (128, 3072)
    const auto labels = batch["targets"].values<std::int64_t>();
    std::cout << labels.size() << " crops of mean brightness "
              << std::reduce(pixels.begin(), pixels.end(), 0.0) / pixels.size() << '\n';
  }
  std::cout << loader.profile();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
