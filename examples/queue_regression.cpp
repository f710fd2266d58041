// Eight threads feed 300,000 points of y = x + 1 + noise through a shuffling queue, and a linear
// model learns the line from batches of five: once with SGD, and once with FTRL.

#include <iostream>
#include <random>
#include <thread>
#include <vector>

#include <headrace/train.h>

namespace hr = headrace;

namespace {

constexpr int producers = 8;
constexpr int points = 300'000;
constexpr int points_at_once = 250;

void produce(const hr::Queue& queue, std::uint64_t seed) {
  hr::Random random(seed, "points", {});
  std::normal_distribution<float> normal;
  for (int done = 0; done < points / producers; done += points_at_once) {
    std::vector<float> x(points_at_once);
    std::vector<float> y(points_at_once);
    for (int point = 0; point < points_at_once; ++point) {
      x[point] = normal(random);
      y[point] = x[point] + 1 + 0.1F * normal(random);
    }
    queue.enqueue_many(hr::Batch({{"features", hr::Tensor(x, {points_at_once})},
                                  {"targets", hr::Tensor(y, {points_at_once})}}));
  }
}

void fit(const hr::Optimizer& optimizer) {
  const hr::Schema schema{{{"features", hr::DType::float32}, {"targets", hr::DType::float32}}};
  hr::Trainer trainer(hr::LinearModel(), schema, {.optimizer = optimizer, .loss = hr::Loss::mae});

  const hr::RandomShuffleQueue queue(schema, {.capacity = 10'000, .min_after_dequeue = 1'000});
  const std::jthread feeding([&] {
    std::vector<std::thread> threads(producers);
    for (int seed = 0; seed < producers; ++seed) threads[seed] = std::thread(produce, queue, seed);
    for (std::thread& thread : threads) thread.join();
    queue.close();
  });

  std::size_t examples = 0;
  while (const std::optional<hr::Batch> batch = queue.dequeue_up_to(5)) {
    trainer.step(*batch);
    examples += batch->size();
  }
  const hr::Tensor weight = trainer.parameter("0.weight");
  const hr::Tensor bias = trainer.parameter("0.bias");
  std::cout << hr::to_string(optimizer) << ": " << examples << " points, weight "
            << weight.values<float>()[0] << ", bias " << bias.values<float>()[0] << '\n';
}

}  // namespace

int main() try {
  fit(hr::Sgd({.learning_rate = 0.0005}));
  fit(hr::Ftrl({.learning_rate = 0.05}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
