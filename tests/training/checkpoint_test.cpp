#include <cmath>

#include "headrace/train.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/training/noise.h"
#include "training/run/checkpoint/checksum.h"

namespace headrace {
namespace {

/// Forty examples with a number and two ids.
DataStream mixed_rows() {
  std::vector<std::int64_t> ids(80);
  std::vector<std::int64_t> labels(40);
  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = i * i % 7;
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = i % 3 % 2;
  const ArrayDataset data({{"features", Tensor(testing::noise(40, 1), {40, 1})},
                           {"ids", Tensor(ids, {40, 2})},
                           {"targets", Tensor(labels, {40})}},
                          {.classes = {"100%", "caf\xe9"}});
  return {data, ShuffledScheme{.batch_size = 8}};
}

Trainer mixed_trainer(const Optimizer& optimizer = Adam(), int width = 4) {
  const Layer ids = layers::embedding("ids", {.width = 2, .rows = 7, .name = "table"});
  const Layer hidden = layers::dense(layers::concat({layers::input("features"), ids}), {width});
  return {Model(layers::dense(layers::dropout(layers::relu(hidden), 0.25))),
          mixed_rows().schema(),
          {.optimizer = optimizer,
           .groups = {{"table", Ftrl()}},
           .learning_rate_schedule = CosineDecay({.steps = 15, .warmup = 3})}};
}

void train_until(Trainer& trainer, Loader& loader, std::uint64_t epochs) {
  while (loader.next_epoch() < epochs) trainer.train_epoch(loader);
}

class Checkpoints : public ::testing::Test {
 protected:
  /// Seven steps into the run.
  Checkpoints() {
    trainer_.train_epoch(loader_);
    Loader::Iterator batch = loader_.begin();
    trainer_.step(*batch);
    trainer_.step(*++batch);
    saved_ = take_checkpoint(trainer_, loader_);
  }

  void write(const detail::Safetensors& contents) const {
    AtomicFile file(path_);
    detail::write_safetensors(contents, file);
    file.commit();
  }

  const testing::TempFolder folder_;
  const std::filesystem::path path_ = folder_ / "run.safetensors";
  Trainer trainer_ = mixed_trainer();
  Loader loader_{mixed_rows()};
  Checkpoint saved_;
};

TEST_F(Checkpoints, OfOtherProgramsMayHaveNullMetadata) {
  const std::string header =
      R"({"__metadata__":null,"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})";
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  const Checkpoint loaded = load_checkpoint(folder_.write("other", length + header + "\7"));
  EXPECT_EQ(loaded.weights.at("w"), Tensor(std::vector<std::uint8_t>{7}, {1}));
}

TEST_F(Checkpoints, ResumeToTheBitsOfTheUnbrokenRun) {
  save_checkpoint(saved_, path_);
  Trainer resumed = mixed_trainer();
  Loader loader(mixed_rows());
  restore(resumed, loader, load_checkpoint(path_));
  train_until(resumed, loader, 3);

  Trainer unbroken = mixed_trainer();
  Loader whole(mixed_rows());
  train_until(unbroken, whole, 3);
  const Checkpoint expected = take_checkpoint(unbroken, whole);
  EXPECT_EQ(take_checkpoint(resumed, loader).weights, expected.weights);
  EXPECT_EQ(take_checkpoint(resumed, loader).optimizer_state, expected.optimizer_state);
  EXPECT_NE(saved_.weights, expected.weights);
}

TEST_F(Checkpoints, KeepEveryPartThoughItsTextIsNoUtf8) {
  saved_.pipeline = "flatten";
  saved_.notes = {{"a%41", std::string("\xff\0%", 3)}, {"\u732b", ""}};
  saved_.schema.sources[1].id_count = 7;
  saved_.schema.sources[1].columns = {"one", "tw\xf6"};
  saved_.weights["empty"] = Tensor(DType::int16, {2, 0});
  save_checkpoint(saved_, path_);
  const auto parts = [](const Checkpoint& each) {
    return std::tie(each.weights, each.optimizer_state, each.model, each.loss, each.schema,
                    each.pipeline, each.loader_state, each.notes);
  };
  const Checkpoint loaded = load_checkpoint(path_);
  EXPECT_TRUE(parts(loaded) == parts(saved_));
}

TEST_F(Checkpoints, OfAnotherRunAreRefusedAndChangeNothing) {
  Trainer other = mixed_trainer(Adagrad());
  const Tensor before = other.parameter("table.weight");
  EXPECT_ERROR(UsageError, "another optimizer", restore(other, saved_));
  Trainer wider = mixed_trainer(Adam(), 5);
  EXPECT_ERROR(UsageError, "its model is", restore(wider, saved_));
  EXPECT_ERROR(UsageError, "another model", restore(wider, {saved_.weights}));
  saved_.optimizer_state.clear();
  Loader flat(mixed_rows() | Flatten());
  EXPECT_ERROR(UsageError, "its pipeline", restore(other, flat, saved_));
  EXPECT_EQ(other.parameter("table.weight"), before);
  restore(other, saved_);
  EXPECT_EQ(other.parameter("table.weight"), trainer_.parameter("table.weight"));
}

TEST_F(Checkpoints, AreNotTakenOfWeightsThatHaveDiverged) {
  Tensor table = trainer_.parameter("table.weight");
  table.values<float>()[3] = NAN;
  trainer_.set_parameter("table.weight", table);
  EXPECT_ERROR(Error, "'table.weight' is no longer finite", take_checkpoint(trainer_, loader_));
}

TEST_F(Checkpoints, ThatAreCutOffOrChangedAreErrorsThatNameTheFile) {
  save_checkpoint(saved_, path_);
  const std::vector<std::uint8_t> whole = testing::read_file(path_);
  Random random(1, "damage", {});
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::uint8_t> bytes = whole;
    const std::size_t place = random.integer(0, std::ssize(bytes) - 1);
    if (trial % 3 == 0) {
      bytes.resize(place);
    } else {
      bytes[place] ^= 1 << random.integer(0, 7);
    }
    folder_.write("run.safetensors", bytes);
    try {
      // A change to the padding, or to the word for PyTorch, loses nothing.
      const Checkpoint loaded = load_checkpoint(path_);
      EXPECT_TRUE(loaded.weights == saved_.weights && loaded.schema == saved_.schema &&
                  loaded.optimizer_state == saved_.optimizer_state)
          << place;
    } catch (const DataError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("run.safetensors: "));
    }
  }
}

TEST_F(Checkpoints, WithASizeThatIsNoWholeNumberAreRefused) {
  save_checkpoint(saved_, path_);
  detail::Safetensors file = detail::read_safetensors(path_);
  std::string& schema = file.metadata.at("headrace.schema");
  schema.insert(schema.find(',', schema.find("id_count")), ".5e38");
  file.metadata[detail::checksum_key] = detail::checksum_of(file);
  write(file);
  EXPECT_ERROR(DataError, "a size is no whole number", load_checkpoint(path_));
}

TEST_F(Checkpoints, FromOtherProgramsGiveWeightsAndFromLaterReleasesAnError) {
  write({saved_.weights, {{"format", "pt"}}});
  EXPECT_EQ(load_checkpoint(path_).weights, saved_.weights);
  write({saved_.weights, {{"headrace.version", "3"}}});
  EXPECT_ERROR(DataError, "it has version 3", load_checkpoint(path_));

  const auto load_header = [&](const std::string& header) {
    const std::string length = static_cast<char>(header.size()) + std::string(7, '\0');
    load_checkpoint(folder_.write("odd.safetensors", length + header + "1234"));
  };
  EXPECT_ERROR(DataError, "'w' is BF16",
               load_header(R"({"w":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]}})"));
  EXPECT_ERROR(DataError, "cut off, in 'w'",
               load_header(R"({"w":{"dtype":"U8","shape":[999999999999],)"
                           R"("data_offsets":[0,999999999999]}})"));
}

}  // namespace
}  // namespace headrace
