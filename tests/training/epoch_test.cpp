#include "headrace/train.h"
#include "tests/support/errors.h"
#include "tests/training/noise.h"

namespace headrace {
namespace {

/// Points on a line, labelled by their side of zero.
DataStream signed_points(const std::string& source = "features") {
  const std::vector<float> points = testing::noise(100, 1);
  std::vector<std::int64_t> labels;
  labels.reserve(points.size());
  for (const float point : points) labels.push_back(point > 0 ? 1 : 0);
  const ArrayDataset data({{source, Tensor(points, {100, 1})}, {"targets", Tensor(labels, {100})}},
                          {.classes = {"below", "above"}});
  return {data, ShuffledScheme{.batch_size = 16}};
}

TEST(Epochs, TakeTheSameStepsAsALoopOfOnesOwn) {
  const DataStream stream = signed_points();
  Trainer by_hand(Mlp({8}), stream.schema());
  for (const Batch& batch : Loader(stream)) by_hand.step(batch);

  Trainer trainer(Mlp({8}), stream.schema());
  Loader loader(stream, {.workers = 3});
  std::vector<std::size_t> progress;
  const auto note = [&](const EpochReport& so_far) { progress.push_back(so_far.examples); };
  const EpochReport report = trainer.train_epoch(loader, {.on_batch = note});
  EXPECT_EQ(trainer.parameter("0.weight"), by_hand.parameter("0.weight"));
  EXPECT_DOUBLE_EQ(report.loss, by_hand.take_loss().value());
  EXPECT_THAT(progress, ::testing::ElementsAre(16, 32, 48, 64, 80, 96, 100));
}

TEST(Epochs, LearnFromTheOnlySourceBesideTheTargetsWhateverItsName) {
  Loader loader(signed_points("image_features"));
  Trainer trainer(LinearModel(), loader.stream().schema(), {Adam({.learning_rate = 0.1})});
  for (int epoch = 0; epoch < 20; ++epoch) trainer.train_epoch(loader);
  const Evaluation result = trainer.evaluate(loader);
  EXPECT_EQ(result.examples, 100);
  EXPECT_GT(result.accuracy.value(), 0.95);
}

TEST(Epochs, OfOnlyBadExamplesBlameTheData) {
  const RaggedTensor too_small(Tensor(DType::uint8, {3}),
                               Tensor(std::vector<std::int64_t>{1, 1, 1, 2}, {2, 2}));
  const ArrayDataset data({{"features", too_small}, {"targets", Tensor(DType::int64, {2})}},
                          {.classes = {"a", "b"}});
  const DataStream stream(data, SequentialScheme{}, {.on_error = OnError::skip});
  const Pipeline crops = RandomFixedSizeCrop(2, 2) | ScaleAndShift(1, 0);
  Loader bad(stream | crops);
  Trainer trainer(LinearModel(), bad.stream().schema());
  EXPECT_ERROR(DataError, "to train on but bad ones, such as 0: ", trainer.train_epoch(bad));
  EXPECT_ERROR(DataError, "to evaluate on but bad ones, such as 0: ", trainer.evaluate(bad));

  Loader empty(stream | Filter([](const Example&) { return false; }) | crops);
  EXPECT_ERROR(UsageError, "no examples to train on", trainer.train_epoch(empty));
  EXPECT_ERROR(UsageError, "no examples to evaluate on", trainer.evaluate(empty));
}

}  // namespace
}  // namespace headrace
