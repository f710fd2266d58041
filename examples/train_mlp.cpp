// Trains an MLP on small copies of photographs, and validates it on a fifth of them.
// usage: train_mlp FOLDER

#include <iostream>

#include <headrace/train.h>

namespace hr = headrace;

int main(int count, char** arguments) try {
  if (count != 2) throw hr::UsageError("usage: train_mlp FOLDER");

  const auto [train, valid] = hr::split(hr::open(arguments[1]), {.valid_fraction = 0.2});
  const hr::Pipeline pipeline =
      hr::Resize(32, 32) | hr::RandomFlip() | hr::ScaleAndShift(2.0 / 255, -1) | hr::Flatten();
  hr::Loader train_loader(hr::DataStream(train, hr::ShuffledScheme{}) | pipeline);
  hr::Loader valid_loader(hr::DataStream(valid, hr::SequentialScheme{}) |
                          pipeline.for_evaluation());

  hr::Trainer trainer(hr::Mlp({512, 256}), train_loader.stream().schema());
  for (int epoch = 1; epoch <= 5; ++epoch) {
    const hr::EpochReport report = trainer.train_epoch(train_loader);
    const hr::Evaluation result = trainer.evaluate(valid_loader);
    std::cout << "epoch " << epoch << ": loss " << report.loss << ", accuracy "
              << result.accuracy.value() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
