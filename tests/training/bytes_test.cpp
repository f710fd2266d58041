#include <gtest/gtest.h>

#include "headrace/random.h"
#include "headrace/train.h"
#include "tests/training/byte_backend.h"
#include "tests/training/examples.h"
#include "training/run/epochs.h"

namespace headrace {
namespace {

constexpr std::int64_t picture_count = 11;

Dataset small_pictures(const Shape& shape) {
  Shape all = shape;
  all.insert(all.begin(), picture_count);
  Tensor pixels(DType::uint8, all);
  Random random(1, "pixels", {});
  for (std::uint8_t& value : pixels.values<std::uint8_t>()) value = random.integer(0, 255);
  testing::Labels labels(picture_count);
  for (std::int64_t& label : labels) label = random.integer(0, 1);
  return ArrayDataset({{"features", pixels}, {"targets", Tensor(labels, {picture_count})}},
                      {.classes = {"a", "b"}});
}

DataStream pictures_through(const std::string& pipeline, const Shape& shape = {3, 6, 5}) {
  return DataStream(small_pictures(shape), ShuffledScheme{4}) | parse_pipeline(pipeline);
}

/// Trains and evaluates on a back end that prefers bytes and on the CPU's own, expects the very
/// same, and returns the bytes that were looked up in each epoch.
std::size_t bytes_in_same_run(const DataStream& stream, const Model& model = Mlp({4})) {
  const LoaderOptions options{.workers = 2, .cache_bytes = 4 << 20};
  std::size_t looked_up = 0;
  detail::TrainingRun run(model, stream.schema(), {},
                          std::make_unique<detail::ByteBackend>(looked_up));
  Trainer usual(model, stream.schema());
  Loader loader(stream, options);
  Loader usual_loader(stream, options);
  std::vector<std::string> states;
  std::vector<std::string> usual_states;
  // The second epoch comes from the cache.
  for (int epoch = 0; epoch < 2; ++epoch) {
    const auto note = [&](const EpochReport&) { states.push_back(loader.state()); };
    const auto note_usual = [&](const EpochReport&) {
      usual_states.push_back(usual_loader.state());
    };
    EXPECT_EQ(train_on(loader, {note}, run).loss,
              usual.train_epoch(usual_loader, {note_usual}).loss);
  }
  EXPECT_EQ(states, usual_states);
  EXPECT_EQ(evaluate_on(loader, run).loss, usual.evaluate(usual_loader).loss);
  for (const std::string& name : usual.parameter_names()) {
    EXPECT_EQ(run.parameter(name), usual.parameter(name)) << name;
  }
  return looked_up / 3;
}

TEST(Bytes, ReachABackEndThatPrefersThemIfATableEndsTheChain) {
  const std::string by_channel = "normalize([100, 120, 140], [50, 60, 70])";
  for (const auto& [pipeline, bytes] : std::vector<std::pair<std::string, std::size_t>>{
           {"scale_and_shift(1/255, 0) | flatten", 90},
           {"resize(4, 4) | random_flip | " + by_channel + " | flatten", 48},
           {by_channel + " | random_fixed_size_crop(3, 2)", 18},
           {"random_flip | " + by_channel + " | channels_last | flatten", 90},
           {"grayscale | scale_and_shift(2/255, -1)", 30},
           {"scale_and_shift(1/255, 0) | resize(4, 4)", 0},
           {"scale_and_shift(1/255, 0) | mixup", 0},
           // The cache keeps these floats.
           {by_channel + " | center_crop(3, 3)", 0}}) {
    SCOPED_TRACE(pipeline);
    EXPECT_EQ(bytes_in_same_run(pictures_through(pipeline)), picture_count * bytes);
  }
  EXPECT_EQ(bytes_in_same_run(pictures_through("scale_and_shift(1/255, 0)", {7})),
            picture_count * 7);
}

TEST(Bytes, CloseUpOverABadExample) {
  // The second picture is too small for the crop.
  const RaggedTensor pictures(Tensor(std::vector<std::uint8_t>{1, 2, 3, 4, 5, 6, 7, 8, 9}, {9}),
                              Tensor(testing::Labels{2, 2, 1, 1, 2, 2}, {3, 2}));
  const ArrayDataset data(
      {{"features", pictures}, {"targets", Tensor(testing::Labels{0, 1, 1}, {3})}},
      {.classes = {"a", "b"}});
  const DataStream stream(data, SequentialScheme{3}, {.on_error = OnError::skip});
  EXPECT_EQ(bytes_in_same_run(stream | RandomFixedSizeCrop(2, 2) | ScaleAndShift(0.1, 0)), 8);
}

TEST(Bytes, AreNotForASourceThatTheLossReadsToo) {
  const Tensor pixels(std::vector<std::uint8_t>{1, 2, 3, 4, 5, 6}, {3, 2});
  const DataStream stream = DataStream(ArrayDataset({{"targets", pixels}}), SequentialScheme{2}) |
                            parse_pipeline("scale_and_shift(1/8, 0, which_sources=targets)");
  EXPECT_EQ(bytes_in_same_run(stream, Model(layers::dense(layers::input("targets")))), 0);
}

TEST(Bytes, NeverReachALoopOfOnesOwnOverTheSameLoader) {
  const DataStream stream = pictures_through("random_flip | scale_and_shift(1/255, 0)");
  std::size_t looked_up = 0;
  detail::TrainingRun run(LinearModel(), stream.schema(), {},
                          std::make_unique<detail::ByteBackend>(looked_up));
  Loader loader(stream);
  loader.set_epoch(0, 2);
  train_on(loader, {}, run);
  EXPECT_EQ(looked_up, 3 * 90);

  Loader usual(stream);
  usual.set_epoch(1);
  std::vector<Tensor> expected;
  for (const Batch& batch : usual) expected.push_back(batch["features"]);
  std::vector<Tensor> delivered;
  for (const Batch& batch : loader) delivered.push_back(batch["features"]);
  EXPECT_EQ(delivered, expected);
}

}  // namespace
}  // namespace headrace
