// A data set of your own: pictures of stripes, drawn when they are asked for. It can be split,
// shuffled, transformed, sharded and resumed like any other.

#include <cstdint>
#include <iostream>
#include <memory>
#include <utility>
#include <vector>

#include <headrace/headrace.h>

namespace hr = headrace;

namespace {

class Stripes : public hr::ExampleReader {
 public:
  std::size_t size() const override { return 1000; }

  hr::Schema schema() const override {
    return {.sources = {{"features", hr::DType::uint8, {1, side, side}},
                        {"targets", hr::DType::int64, {}}},
            .classes = {"horizontal", "vertical"}};
  }

  // Several threads call this at once, and an index must always give the same example.
  hr::Example get(std::size_t index, const std::stop_token& /*stop*/) const override {
    const std::int64_t label = index % 2;
    const std::size_t thickness = 2 + index % 5;
    std::vector<std::uint8_t> pixels;
    for (std::size_t y = 0; y < side; ++y) {
      for (std::size_t x = 0; x < side; ++x) {
        const std::size_t stripe = (label == 0 ? y : x) / thickness;
        pixels.push_back(stripe % 2 == 0 ? 0 : 255);
      }
    }
    return {{"features", hr::Tensor(std::move(pixels), {1, side, side})},
            {"targets", hr::Tensor(std::vector{label}, {})}};
  }

  // It only computes. One that waits for a disk or a database leaves this as it is.
  bool blocks() const override { return false; }

 private:
  static constexpr int side = 48;
};

}  // namespace

int main() try {
  const auto [train, valid] = hr::split(hr::CustomDataset(std::make_shared<Stripes>()));
  hr::Loader loader(hr::DataStream(train, hr::ShuffledScheme{.batch_size = 400}) |
                    hr::RandomFixedSizeCrop(32, 32) | hr::ScaleAndShift(1.0 / 255, 0));

  std::cout << hr::to_string(loader.stream().schema()["features"]) << '\n';
  for (const hr::Batch& batch : loader) {
    std::cout << batch.size() << " pictures, from number " << batch.keys().front() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
