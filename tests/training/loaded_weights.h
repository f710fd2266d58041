#pragma once

#include <gmock/gmock.h>

#include "headrace/train.h"
#include "tests/training/noise.h"

namespace headrace::testing {

inline float largest_difference(const Tensor& left, const Tensor& right) {
  float largest = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    largest = std::max(largest, std::abs(left.values<float>()[i] - right.values<float>()[i]));
  }
  return largest;
}

/// At a tiny learning rate, one step of any optimizer must leave loaded weights where they are, in
/// dense layers and in tables of each layout.
inline void expect_loaded_weights_to_last(const std::string& device) {
  const ArrayDataset data({{"features", Tensor(std::vector<float>{1, 0, -2, 0}, {2, 2})},
                           {"ids", Tensor(std::vector<std::int64_t>{0, 2}, {2, 1})},
                           {"targets", Tensor(std::vector<float>{1, -1}, {2})}});
  const DataStream stream(data, SequentialScheme{.batch_size = 2});
  const Model model(layers::dense(
      layers::concat({layers::input("features"), layers::embedding("ids", {.width = 2, .rows = 3}),
                      layers::embedding("ids", {.width = 20, .rows = 14000}),
                      layers::embedding("ids", {.width = 2, .rows = 3, .sparse = false})})));
  for (const char* optimizer :
       {"ftrl(1e-5)", "ftrl(1e-5, l1=2, l2=3, beta=1)", "ftrl(1e-5, lr_power=-0.8)",
        "ftrl(1e-5, initial_accumulator=0)", "sgd(1e-5, momentum=0.9)", "adagrad(1e-5)",
        "rmsprop(1e-5)", "adam(1e-5)", "adamw(1e-5)"}) {
    Trainer trainer(model, stream.schema(),
                    {.optimizer = parse_optimizer(optimizer), .device = device});
    Loader loader(stream);
    // Into a new trainer, and then into one that has learnt.
    for (const int seed : {1, 2}) {
      Checkpoint loaded;
      for (const ParameterDescription& parameter : trainer.describe()) {
        const std::size_t count = trainer.parameter(parameter.name).size();
        loaded.weights[parameter.name] = Tensor(noise(count, seed), parameter.shape);
      }
      restore(trainer, loaded);
      trainer.train_epoch(loader);
      for (const auto& [name, before] : loaded.weights) {
        const float furthest = largest_difference(trainer.parameter(name), before);
        EXPECT_GT(furthest, 0) << optimizer << ", " << name;
        EXPECT_LT(furthest, 0.01) << optimizer << ", " << name;
      }
    }
  }
}

}  // namespace headrace::testing
