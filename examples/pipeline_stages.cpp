// Trains a model in two pipeline stages: two embeddings on the first device, and the layers that
// join them on the second.
// usage: pipeline_stages [FIRST_DEVICE SECOND_DEVICE]    such as cpu:0 cuda:0

#include <iostream>
#include <vector>

#include <headrace/train.h>

namespace hr = headrace;
namespace nn = headrace::layers;

namespace {

void generate(hr::GeneratorContext& context) {
  const auto id = [&] { return hr::Tensor(std::vector{context.random().integer(0, 9)}, {1}); };
  while (true) context.yield({{"x", id()}, {"y", id()}});
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string first = count == 3 ? arguments[1] : "cpu:0";
  const std::string second = count == 3 ? arguments[2] : "cpu:1";

  const hr::Schema schema{{{"x", hr::DType::int64, {1}}, {"y", hr::DType::int64, {1}}}};
  const hr::Layer x = nn::embedding("x", {.width = 2, .rows = 10, .name = "x"});
  const hr::Layer y = nn::embedding("y", {.width = 2, .rows = 10, .name = "y"});
  const hr::Model model(nn::dense(nn::concat({x, y}), {.width = 1, .bias = false, .name = "head"}));

  hr::Trainer trainer(model, schema,
                      {.optimizer = hr::Sgd({.learning_rate = 0.5}),
                       .loss = hr::Loss::mean,
                       .groups = {{.name = "y", .learning_rate_multiplier = 0.9}},
                       .stages = {.devices = {first, second},
                                  .placement = {{"x", first}, {"y", first}, {"head", second}},
                                  .microbatches = 4}});
  for (const auto& parameter : trainer.describe()) std::cout << hr::to_string(parameter) << '\n';

  // The generator runs up to 64 batches ahead. A GPU stage copies each into one of two buffers
  // while it computes on the other.
  hr::Loader loader(
      hr::DataStream(hr::Generator(schema, generate, {.capacity = 64}), {.batch_size = 16}));
  for (std::uint64_t epoch = 0; epoch < 3; ++epoch) {
    loader.set_epoch(epoch);  // Resets the generator, which the loop starts again.
    int steps = 0;
    for (const hr::Batch& batch : loader) {
      trainer.step(batch);
      if (++steps == 5) break;
    }
    std::cout << "epoch " << epoch << ": loss " << *trainer.take_loss() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
