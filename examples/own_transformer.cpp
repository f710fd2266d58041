// A transformer of your own: it solarises each crop above a random threshold.
// usage: own_transformer FOLDER

#include <algorithm>
#include <cstdint>
#include <iostream>

#include <headrace/headrace.h>

namespace hr = headrace;

namespace {

// Workers call the function concurrently. Drawing from the context, and from nothing else, makes a
// run repeatable on any number of them.
hr::Mapping solarize(int lowest_threshold) {
  const auto function = [lowest_threshold](hr::Tensor image, hr::MappingContext& context) {
    const std::int64_t threshold = context.random.integer(lowest_threshold, 255);
    for (std::uint8_t& value : image.values<std::uint8_t>()) {
      if (value >= threshold) value = 255 - value;
    }
    return image;
  };
  return hr::Mapping(function, {.name = "solarize"});
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw hr::UsageError("usage: own_transformer FOLDER");

  // After the crop, so that only the crop's pixels are decoded.
  // clang-format off
  auto stream = hr::DataStream(hr::open(arguments[1]), hr::ShuffledScheme{.batch_size = 128})
              | hr::MinimumImageDimensions(64, 64)
              | hr::RandomFixedSizeCrop(64, 64)
              | solarize(128);
  // clang-format on

  hr::Loader loader(stream);
  for (const hr::Batch& batch : loader) {
    const int brightest = std::ranges::max(batch["features"].values<std::uint8_t>());
    std::cout << batch.size() << " crops, none brighter than " << brightest << '\n';
  }
  std::cout << loader.profile();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
