// A training loop of your own, which needs only headrace::data: logistic regression on small
// pictures of two classes, with one loader for training and another for validation.
// usage: own_training_loop FOLDER

#include <cmath>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <span>
#include <vector>

#include <headrace/headrace.h>

namespace hr = headrace;

namespace {

struct LogisticRegression {
  std::vector<float> weights;
  float bias = 0;

  float predict(std::span<const float> pixels) const {
    const float score = std::inner_product(pixels.begin(), pixels.end(), weights.begin(), bias);
    return 1 / (1 + std::exp(-score));
  }

  void learn(std::span<const float> pixels, std::int64_t label) {
    const float step = 0.002F * (label - predict(pixels));
    for (std::size_t at = 0; at < weights.size(); ++at) weights[at] += step * pixels[at];
    bias += step;
  }
};

// Each loop over a loader is its next epoch.
void for_each_example(hr::Loader& loader, const auto& use) {
  for (const hr::Batch& batch : loader) {
    const auto labels = batch["targets"].values<std::int64_t>();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const hr::Tensor pixels = batch["features"][row];
      use(pixels.values<float>(), labels[row]);
    }
  }
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw hr::UsageError("usage: own_training_loop FOLDER");

  const auto [train, valid] = hr::split(hr::open(arguments[1]));
  if (train.schema().classes.size() != 2) throw hr::UsageError("the data must have two classes");
  const hr::Pipeline pipeline =
      hr::Resize(16, 16) | hr::RandomFlip() | hr::ScaleAndShift(2.0 / 255, -1) | hr::Flatten();
  hr::Loader training(hr::DataStream(train, hr::ShuffledScheme{}) | pipeline);
  hr::Loader validation(hr::DataStream(valid, hr::SequentialScheme{}) | pipeline.for_evaluation());

  LogisticRegression model{.weights = std::vector<float>(3 * 16 * 16)};
  for (int epoch = 1; epoch <= 3; ++epoch) {
    for_each_example(training, [&](auto pixels, auto label) { model.learn(pixels, label); });
    std::size_t right = 0;
    for_each_example(validation, [&](auto pixels, auto label) {
      if (std::lround(model.predict(pixels)) == label) ++right;
    });
    std::cout << "epoch " << epoch << ": " << right << " of " << valid.size() << " right\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
