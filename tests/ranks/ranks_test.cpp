// tests/cli/test_ranks.py runs this on three ranks. It is a host that starts and ends MPI itself.

#include "headrace/ranks.h"

#include <array>

#include <gmock/gmock.h>
#include <mpi.h>

#include "tests/training/examples.h"
#include "training/execution/distributed/mpi_library.h"

namespace headrace::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

static_assert(detail::mpich_constants.world == MPI_COMM_WORLD);
static_assert(detail::mpich_constants.self == MPI_COMM_SELF);
static_assert(detail::mpich_constants.byte == MPI_BYTE);
static_assert(detail::mpich_constants.uint64 == MPI_UINT64_T);
static_assert(detail::mpich_constants.float32 == MPI_FLOAT);
static_assert(detail::mpich_constants.sum == MPI_SUM);
static_assert(detail::mpich_constants.errors_return == MPI_ERRORS_RETURN);
static_assert(detail::mpi_thread_serialized == MPI_THREAD_SERIALIZED);
static_assert(sizeof(detail::MpiStatus) >= sizeof(MPI_Status));
static_assert(sizeof(detail::MpiText) >= MPI_MAX_LIBRARY_VERSION_STRING);

/// Where each rank's part of a batch starts, and where the last one's ends.
using Cuts = std::array<std::int64_t, 4>;

class RanksTest : public ::testing::Test {
 protected:
  /// With bags of ids, weights for them, dropout and clipping.
  static Trainer trainer_on(const Ranks& on, std::uint64_t seed = 1) {
    return {WideDeep({6}, {.dropout = 0.3}),
            table_schema(2),
            {.optimizer = Adam({.learning_rate = 0.05}),
             .seed = seed,
             .groups = {{"wide", Ftrl({.learning_rate = 0.1})}},
             .max_gradient_norm = 0.2,
             .ranks = on}};
  }

  Batch own_part(const Cuts& cuts) const { return table_batch(cuts[rank], cuts[rank + 1], 2); }

  /// To rounding those of one process, and to the bit those of the other ranks.
  void expect_the_weights_of_one_process() {
    for (const std::string& name : alone.parameter_names()) {
      const Tensor weights = joint.parameter(name);
      EXPECT_THAT(floats_of(weights), Pointwise(FloatNear(1e-5), floats_of(alone.parameter(name))))
          << name;
      const std::string bits(reinterpret_cast<const char*>(weights.bytes().data()),
                             weights.bytes().size());
      EXPECT_THAT(ranks.gather(bits), Each(bits)) << name;
    }
  }

  void step_both(const Cuts& cuts) {
    joint.step(own_part(cuts));
    alone.step(table_batch(cuts.front(), cuts.back(), 2));
  }

  const Ranks ranks = Ranks::join();
  const std::size_t rank = ranks.rank();
  Trainer joint = trainer_on(ranks);
  Trainer alone = trainer_on({});
};

TEST_F(RanksTest, GatherGivesEachRanksBytesBesideTheHostsOwnMessages) {
  int host_rank = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &host_rank);
  int sum = host_rank;
  if (rank == 1) MPI_Iallreduce(&host_rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  EXPECT_THAT(ranks.gather(std::string(rank * 45, 'a' + host_rank)),
              ElementsAre("", std::string(45, 'b'), std::string(90, 'c')));
  if (rank != 1) MPI_Iallreduce(&host_rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Status status{};
  MPI_Wait(&request, &status);
  EXPECT_EQ(sum, 3);
  EXPECT_EQ(ranks.local_rank(), rank);
  EXPECT_EQ(ranks.cores(), std::max<std::size_t>(Ranks().cores() / 3, 1));
}

TEST_F(RanksTest, UnevenAndEmptyBatchesGiveTheWeightsAndMetricsOfOneProcess) {
  for (const Cuts& cuts : {Cuts{0, 4, 8, 12},
                           {12, 13, 20, 22},
                           {22, 22, 27, 27},
                           {28, 28, 28, 29},
                           {30, 30, 30, 30},
                           {30, 39, 40, 41}}) {
    step_both(cuts);
  }
  expect_the_weights_of_one_process();
  EXPECT_NEAR(joint.take_loss().value_or(0), alone.take_loss().value_or(1), 1e-6);
  const Evaluation result = joint.evaluate(own_part({50, 50, 61, 90}));
  const Evaluation expected = alone.evaluate(table_batch(50, 90, 2));
  EXPECT_EQ(result.examples, 40);
  EXPECT_NEAR(result.loss, expected.loss, 1e-6);
  EXPECT_EQ(result.accuracy, expected.accuracy);
  EXPECT_NEAR(result.auc.value_or(0), expected.auc.value_or(1), 1e-9);
}

TEST_F(RanksTest, ARankThatRunsOutOfBatchesGoesOnWithTheOthers) {
  const auto yield = [&](GeneratorContext& context) {
    if (rank > 0) context.yield_many(table_batch(4 * rank - 4, 4 * rank, 2));
    if (rank == 2) context.yield_many(table_batch(8, 11, 2));
  };
  Loader loader(DataStream(Generator(table_schema(2), yield), SequentialScheme{4}));
  const EpochReport report = joint.train_epoch(loader);
  EXPECT_EQ(report.examples, 11);
  EXPECT_EQ(report.batches, 2);
  alone.step(table_batch(0, 8, 2));
  alone.step(table_batch(8, 11, 2));
  expect_the_weights_of_one_process();
}

TEST_F(RanksTest, AllStartFromTheWeightsOfRankZero) {
  step_both({0, 2, 4, 6});
  const std::string name = alone.parameter_names().back();
  const Tensor other = trainer_on({}, 7 + rank).parameter(name);
  joint.set_parameter(name, other);
  alone.set_parameter(name, trainer_on({}, 7).parameter(name));
  step_both({6, 8, 10, 12});
  expect_the_weights_of_one_process();
}

TEST_F(RanksTest, ALargeTableIsCopiedFromRankZeroInParts) {
  const Model model(layers::embedding("wide", {.rows = 150'000, .pooling = Pooling::sum}));
  Trainer trainer(model, table_schema(2), {.optimizer = Adagrad(), .ranks = ranks});
  const Tensor first = trainer.parameter("embedding.weight");
  if (rank > 0) trainer.set_parameter("embedding.weight", Tensor(DType::float32, first.shape()));
  trainer.evaluate(own_part({0, 1, 2, 3}));
  EXPECT_TRUE(trainer.parameter("embedding.weight") == first);
}

TEST_F(RanksTest, OneRanksBadBatchFailsTheStepOnAllAndChangesNothing) {
  std::vector<Source> sources = own_part({0, 1, 2, 3}).sources();
  if (rank == 1) sources[1].data = Tensor(Labels{9}, {1});
  EXPECT_THAT(
      [&] { joint.step(Batch(sources)); },
      ThrowsMessage<DataError>(AllOf(HasSubstr(rank == 1 ? "" : "rank 1: "), HasSubstr("9"))));
  sources = own_part({0, 1, 2, 3}).sources();
  if (rank == 2) sources[0].data = Tensor(std::vector<float>(3, INFINITY), {1, 3});
  EXPECT_THAT([&] { joint.step(Batch(sources)); }, ThrowsMessage<Error>(HasSubstr("not finite")));
  step_both({0, 2, 4, 6});
  expect_the_weights_of_one_process();
}

TEST_F(RanksTest, RanksThatDisagreeGetAUsageError) {
  const Batch batch = own_part({0, 1, 2, 3});
  const auto refused = [](const char* text) { return ThrowsMessage<UsageError>(HasSubstr(text)); };
  EXPECT_THAT([&] { trainer_on(ranks, rank).step(batch); }, refused("the ranks differ"));
  EXPECT_THAT([&] { rank == 0 ? joint.step(batch) : void(joint.evaluate(batch)); },
              refused("the same calls"));
  const TrainerOptions staged{.stages = {{"cpu:0", "cpu:1"}}, .ranks = ranks};
  EXPECT_THAT([&] { Trainer(Mlp({4}), table_schema(), staged); }, refused("stages"));

  const Batch all = random_batch(12, 3, 2, 1);
  const Dataset data = ArrayDataset(all.sources(), {.classes = {"a", "b"}});
  Trainer trainer(Mlp({4}), data.schema(), {.ranks = ranks});
  const auto train = [&](const StreamOptions& options) {
    Loader loader(DataStream(data, ShuffledScheme{2}, options));
    return trainer.train_epoch(loader);
  };
  EXPECT_THAT([&] { train({}); }, refused("the very same batches"));
  EXPECT_THAT([&] { train({.shard = {0, 3}}); }, refused("the shard 0 of 3"));
  EXPECT_THAT([&] { train({.seed = rank, .shard = ranks.shard()}); }, refused(R"(has "seed":)"));
  EXPECT_EQ(train({.shard = ranks.shard()}).examples, 12);
}

/// It must be the last: rank 2 goes on to finalise MPI.
TEST_F(RanksTest, ARankThatHasEndedIsAnErrorOnTheOthers) {
  for (int call = 0; call < 2 && rank < 2; ++call) {
    EXPECT_THAT([&] { ranks.gather({}); }, ThrowsMessage<Error>(HasSubstr("rank 2 has ended")));
  }
}

}  // namespace
}  // namespace headrace::testing

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  testing::InitGoogleTest(&count, arguments);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
