#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

DataStream drawn_rows(std::size_t batch_size, Shard shard = {}) {
  return DataStream(numbers(50), ShuffledScheme{batch_size}, {.seed = 7, .shard = shard}) |
         with_draws();
}

std::string state_at(const DataStream& stream, std::uint64_t epoch, std::size_t batch) {
  Loader loader(stream);
  loader.set_epoch(epoch, batch);
  return loader.state();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Resume, GivesTheRestOfTheUnbrokenRunFromEveryBatch) {
  const std::vector<Scheme> schemes = {
      ShuffledScheme{16}, SequentialScheme{16, true}, BlockShuffledScheme{16, false, 4, 3},
      WeightedScheme{16, false, std::vector(50, 1.0)}, ClassBalancedScheme{16}};
  for (const Scheme& scheme : schemes) {
    const DataStream stream = DataStream(numbers(50), scheme) | with_draws();
    Loader unbroken(stream, {.workers = 3});
    std::vector<std::string> states = {unbroken.state()};
    std::vector<Numbers> batches;
    while (unbroken.next_epoch() < 3) {
      for (const Batch& batch : unbroken) {
        batches.push_back(numbers_in(batch));
        states.push_back(unbroken.state());
      }
    }
    for (std::size_t done = 0; done < states.size(); ++done) {
      Loader resumed(stream, {.workers = 1});
      resumed.restore(states[done]);
      EXPECT_EQ(resumed.state(), states[done]);
      std::vector<Numbers> rest;
      while (resumed.next_epoch() < 3) std::ranges::copy(batches_of(resumed), back_inserter(rest));
      EXPECT_EQ(rest, std::vector(batches.begin() + done, batches.end())) << states[done];
    }
  }
}

TEST(Resume, CountsWhatWasDeliveredAndNotWhatWasPrepared) {
  Loader loader(drawn_rows(4));
  ++loader.begin();
  EXPECT_THAT(loader.state(), HasSubstr(R"("epoch":0,"examples":8,)"));
}

TEST(Resume, TriesAgainTheBatchThatFailed) {
  const Mapping fails_late([](Tensor value) {
    if (value == scalar(5) || value == scalar(11)) throw std::runtime_error("oh");
    return value;
  });
  const DataStream stream = DataStream(numbers(12), SequentialScheme{4}) | fails_late;
  Loader loader(stream);
  Loader::Iterator batch = loader.begin();
  for (int failure = 0; failure < 2; ++failure) {
    EXPECT_THROW(++batch, DataError);
    EXPECT_EQ(loader.state(), state_at(stream, 0, 1));
  }
  ++batch;
  EXPECT_EQ(loader.state(), state_at(stream, 1, 0));

  Loader watched(stream, {.on_batch = [](const BatchProfile&) { throw DataError("enough"); }});
  EXPECT_THROW(watched.begin(), DataError);
  EXPECT_EQ(watched.state(), state_at(stream, 0, 0));
}

TEST(Resume, ReadsNothingOfWhatCameBefore) {
  struct Endless : ExampleReader {
    std::size_t size() const override { return 1'000'000'000'000; }
    Schema schema() const override { return {{{"features", DType::int64}}}; }
    Example get(std::size_t index, const std::stop_token& /*stop*/) const override {
      return {{"features", scalar(index)}};
    }
  };
  const DataStream stream(CustomDataset(std::make_shared<Endless>()), SequentialScheme{2});
  Loader loader(stream, {.memory_budget = 1_KiB});
  loader.restore(state_at(stream, 1'000'000, 400'000'000'000));
  EXPECT_EQ(numbers_in(*loader.begin()), Numbers({800'000'000'000, 800'000'000'001}));
}

TEST(Resume, NoticesAnyOneValueThatHasChangedInMemory) {
  constexpr std::int64_t size = 5000;
  const auto with_a_one = [](const std::string& source, std::int64_t row) {
    std::vector<Source> sources;
    for (const std::string name : {"features", "targets"}) {
      Tensor values(DType::int64, {size});
      if (name == source) values.values<std::int64_t>()[row] = 1;
      sources.push_back({name, values});
    }
    return DataStream(ArrayDataset(sources), ShuffledScheme{});
  };
  const std::string state = state_at(with_a_one("", 0), 1, 1);
  Loader(with_a_one("", 0)).restore(state);
  for (const std::string source : {"features", "targets"}) {
    for (const std::int64_t row : {1, 2345, 4998}) {
      EXPECT_ERROR(UsageError, "some values of '" + source + "' have changed",
                   Loader(with_a_one(source, row)).restore(state));
    }
  }
}

TEST(Resume, NoticesAMendedLabelWhereverATablesRowsAreKept) {
  const TempFolder folder;
  const auto table = [&](int mended_row, std::size_t memory_limit) {
    std::string text = "x,label\n";
    for (int row = 0; row < 1000; ++row) {
      text += std::to_string(row) + (row % 2 == 0 || row == mended_row ? ".5,yes\n" : ".5,no\n");
    }
    const Dataset rows =
        open(folder.write("t.csv", text), {.table = {.memory_limit = memory_limit}});
    return DataStream(rows, ShuffledScheme{});
  };
  for (const std::size_t saved_with : {1_KiB, 1_MiB}) {
    const std::string state = state_at(table(0, saved_with), 1, 1);
    for (const std::size_t limit : {1_KiB, 1_MiB}) {
      Loader(table(0, limit)).restore(state);
      EXPECT_ERROR(UsageError, "'targets' have changed", Loader(table(5, limit)).restore(state));
    }
  }
}

TEST(Resume, GivesTheExamplesThatRanksKeptBackOrNamesTheRanksThatCan) {
  const std::string state = state_at(drawn_rows(4, {0, 3}), 0, 4);
  Loader last_rank(drawn_rows(4, {2, 3}));
  const std::vector<Numbers> unbroken = batches_of(last_rank);
  last_rank.restore(state);
  EXPECT_EQ(batches_of(last_rank), std::vector<Numbers>{unbroken.back()});
  EXPECT_EQ(unbroken.back().size(), 1);
  for (const DataStream& other : {drawn_rows(12), drawn_rows(4, {2, 3, Remainder::pad})}) {
    EXPECT_ERROR(UsageError, "kept examples back", Loader(other).restore(state));
  }
  EXPECT_ERROR(UsageError, "fewer examples are left of its epoch than there are ranks",
               last_rank.restore(state_at(drawn_rows(12), 0, 4)));
}

TEST(Resume, RepeatsNothingAfterAStateOfVersion1WhoseRanksKeptNothingBack) {
  const std::string state = state_at(drawn_rows(4, {0, 3, Remainder::allow_empty}), 0, 4);
  Loader loader(drawn_rows(4, {2, 3}));
  loader.restore(
      replaced(replaced(state, R"("kept_back":0,)", ""), R"("version":2)", R"("version":1)"));
  EXPECT_EQ(loader.state(), state);
  EXPECT_EQ(batches_of(loader), std::vector<Numbers>(1));
  EXPECT_EQ(batches_of(loader).back().size(), 1);
}

TEST(Resume, TakesAnotherNumberOfRanksAtTheSameGlobalBatchSize) {
  const std::string state = state_at(drawn_rows(6, {1, 2}), 2, 1);
  EXPECT_EQ(state_at(drawn_rows(6, {0, 2}), 2, 1), state);
  Loader whole(drawn_rows(12));
  whole.set_epoch(2, 1);
  const std::vector<Numbers> expected = batches_of(whole);
  std::vector<Numbers> rounds(expected.size());
  for (std::size_t rank = 0; rank < 3; ++rank) {
    Loader loader(drawn_rows(4, {rank, 3, Remainder::allow_empty}));
    loader.restore(state);
    const std::vector<Numbers> batches = batches_of(loader);
    ASSERT_EQ(batches.size(), rounds.size());
    for (std::size_t i = 0; i < rounds.size(); ++i) rounds[i] = joined({rounds[i], batches[i]});
  }
  EXPECT_EQ(rounds, expected);

  Loader dropping(drawn_rows(4, {0, 3, Remainder::drop}));
  dropping.restore(state_at(drawn_rows(12), 0, 4));
  EXPECT_EQ(dropping.next_epoch(), 1);
}

TEST(Resume, KeepsTheRanksOfAPipelineThatMixes) {
  const Pipeline mix = Cast(DType::float32) | Mixup({.classes = 50});
  const std::string state = state_at(drawn_rows(6, {0, 2}) | mix, 1, 1);
  Loader same(drawn_rows(6, {1, 2}) | mix);
  same.restore(state);
  EXPECT_EQ(same.next_epoch(), 1);
  EXPECT_ERROR(UsageError, "mixup mixes the examples of a batch, so it needs the same 2 ranks",
               Loader(drawn_rows(4, {0, 3}) | mix).restore(state));
}

TEST(Resume, RefusesAnotherRunAndStaysWhereItWas) {
  const std::string state = state_at({numbers(50), ShuffledScheme{4}}, 1, 1);
  const auto refusal = [&](const DataStream& stream) {
    Loader loader(stream);
    std::string message = message_of<UsageError>([&] { loader.restore(state); });
    EXPECT_EQ(loader.next_epoch(), 0);
    return message;
  };
  const Dataset data = numbers(50);
  EXPECT_THAT(refusal({data, ShuffledScheme{4}, {.seed = 2}}), HasSubstr("its seed is \"1\""));
  EXPECT_THAT(refusal({data, ShuffledScheme{5}}), HasSubstr("global_batch_size is 4"));
  EXPECT_THAT(refusal({data, ShuffledScheme{4, true}}), HasSubstr("drop_last"));
  EXPECT_THAT(refusal({data, SequentialScheme{4}}), HasSubstr("scheme is \"shuffled\""));
  EXPECT_THAT(refusal(DataStream(data, ShuffledScheme{4}) | Flatten()), HasSubstr("pipeline"));
  const Tensor zeros(DType::int64, {50});
  for (const Dataset& other : {numbers(51), subset(numbers(60), 10, 60),
                               Dataset(ArrayDataset({{"features", zeros}, {"targets", zeros}}))}) {
    EXPECT_THAT(refusal({other, ShuffledScheme{4}}), HasSubstr("other data"));
  }
  EXPECT_ERROR(UsageError, "its scheme",
               Loader({numbers(2), WeightedScheme{.weights = {1, 2}}})
                   .restore(state_at({numbers(2), WeightedScheme{.weights = {2, 1}}}, 0, 0)));
}

TEST(Resume, StaysSmallAndExactWithALongPipeline) {
  const auto named = [](char last) {
    return drawn_rows(4) | Rename({{"features", std::string(100'000, 'x') + last}});
  };
  const std::string state = state_at(named('a'), 1, 0);
  EXPECT_LT(state.size(), 2000);
  Loader(named('a')).restore(state);
  EXPECT_ERROR(UsageError, "its pipeline", Loader(named('b')).restore(state));
}

TEST(Resume, CarriesFromAFolderToItsPackThoughAFileIsBad) {
  const TempFolder folder;
  write_pets(folder, 8);
  folder.write("cat.0.jpg", "");
  const Dataset pets = open(folder.path());
  const TempFolder elsewhere;
  pack(pets, elsewhere / "pets.hrp", {.on_error = OnError::skip});
  const std::string state = state_at({pets, ShuffledScheme{2}}, 1, 1);
  Loader loader({open(elsewhere / "pets.hrp"), ShuffledScheme{2}, {.on_error = OnError::skip}});
  loader.restore(state);
  EXPECT_EQ(loader.state(), state);

  folder.write("dog.7.jpg", encode_jpeg(make_picture(30, 30, 99)));
  EXPECT_ERROR(UsageError, "other data", Loader({pets, ShuffledScheme{2}}).restore(state));
}

TEST(Resume, SaysWhatIsWrongWithADamagedState) {
  const std::string state = state_at(drawn_rows(4), 1, 2);
  Loader loader(drawn_rows(4));
  for (const std::string& text : {std::string(), std::string("[1]"), std::string("{}"),
                                  std::string(60'000, '['), state.substr(0, state.size() - 1)}) {
    EXPECT_ERROR(DataError, "cut off, or not JSON", loader.restore(text));
  }
  const auto restore_with = [&](std::string_view from, std::string_view to) {
    loader.restore(replaced(state, from, to));
  };
  const std::string deep = std::string(32'000, '[') + std::string(32'000, ']');
  EXPECT_ERROR(DataError, "'epoch' is missing", restore_with("\"epoch\":1", "\"epoch\":" + deep));
  EXPECT_ERROR(DataError, "'epoch' is missing",
               restore_with("\"epoch\":1", R"("epoch":{"a":{"b":[1]},"c":2})"));
  EXPECT_ERROR(DataError, "version 3", restore_with("\"version\":2", "\"version\":3"));
  EXPECT_ERROR(DataError, "'sources' is too short",
               restore_with(R"("sources":)", R"("sources":1,"x":)"));
  EXPECT_ERROR(DataError, "'epoch' is -1", restore_with("\"epoch\":1", "\"epoch\":-1"));
  EXPECT_ERROR(DataError, "its epoch is 18446744073709551615",
               restore_with("\"epoch\":1", "\"epoch\":18446744073709551615"));
  EXPECT_ERROR(DataError, "'seed' is missing", restore_with("seed", "weed"));
  EXPECT_ERROR(DataError, "after 9 examples", restore_with("\"examples\":8", "\"examples\":9"));
  EXPECT_ERROR(DataError, "after 52 examples", restore_with("\"examples\":8", "\"examples\":52"));
}

TEST(Resume, IsRefusedForASequentialStream) {
  Loader loader(drawn_rows(4) | Batching(3));
  EXPECT_ERROR(UsageError, "batch makes the stream sequential, so it cannot resume",
               loader.state());
  EXPECT_ERROR(UsageError, "cannot resume", loader.restore(state_at(drawn_rows(4), 0, 1)));
  EXPECT_ERROR(UsageError, "starts only at batch 0", loader.set_epoch(0, 1));
  EXPECT_ERROR(UsageError, "has no length", loader.stream().batches_per_epoch());
}

// Every later release must pass this as it stands.
TEST(Resume, OpensTheSampleOfVersion1) {
  const std::vector<std::uint8_t> file =
      read_file(sample_pack().parent_path() / "loader-state-version-1.json");
  const DataStream stream =
      DataStream(open(sample_pack()), ShuffledScheme{2}, {.seed = 5, .on_error = OnError::skip}) |
      parse_pipeline("resize(12, 12) | random_fixed_size_crop(4, 4) | scale_and_shift(1/255, 0)");
  Loader resumed(stream);
  resumed.restore(std::string(file.begin(), file.end()));
  Loader sought(stream);
  sought.set_epoch(3, 1);
  EXPECT_EQ(resumed.next_epoch(), 3);
  EXPECT_EQ(take_epoch(resumed), take_epoch(sought));
}

// Every later release must pass this as it stands.
TEST(Resume, OpensTheSampleOfVersion2) {
  const std::vector<std::uint8_t> file =
      read_file(sample_pack().parent_path() / "loader-state-version-2.json");
  const DataStream stream(open(sample_pack()), SequentialScheme{2},
                          {.seed = 5, .shard = {1, 2}, .on_error = OnError::skip});
  Loader resumed(stream);
  resumed.restore(std::string(file.begin(), file.end()));
  EXPECT_EQ(resumed.next_epoch(), 3);
  EXPECT_EQ(take_epoch(resumed), load_all(subset(open(sample_pack()), 7, 8)));
}

}  // namespace
}  // namespace headrace::testing
