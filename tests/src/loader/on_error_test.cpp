#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

/// Twenty photographs, of which one is empty, one cut off, and one gone since the listing.
class BadFiles : public ::testing::Test {
 protected:
  BadFiles() {
    write_pets(folder_, 20);
    whole_ = run(crops(open(folder_.path()), OnError::fail), {}, 2);
    pets_ = open(folder_.path());
    slow_pets_ = open(folder_.path(), {.storage = std::make_shared<WatchedStorage>()});
    const std::vector<std::uint8_t> file = read_file(folder_ / "dog.7.jpg");
    folder_.write("cat.2.jpg", "");
    folder_.write("dog.7.jpg", std::span(file).first(file.size() - 20));
    std::filesystem::remove(folder_ / "dog.9.jpg");
  }

  static DataStream crops(const Dataset& dataset, OnError on_error) {
    return DataStream(dataset, ShuffledScheme{.batch_size = 4}, {.on_error = on_error}) |
           RandomFixedSizeCrop(8, 8);
  }

  static bool is_bad(const Delivered& example) {
    return example.key == "cat.2.jpg" || example.key == "dog.7.jpg" || example.key == "dog.9.jpg";
  }

  TempFolder folder_;
  std::optional<Dataset> pets_;
  std::optional<Dataset> slow_pets_;
  std::vector<Delivered> whole_;
};

TEST_F(BadFiles, FailNamesTheFileTheCauseAndTheOption) {
  const DataStream stream(*pets_, SequentialScheme{});
  const std::string message = message_of<DataError>([&] { run(stream); });
  EXPECT_THAT(message, HasSubstr("cat.2.jpg: the file is empty"));
  EXPECT_THAT(message, HasSubstr("--on-error"));
}

TEST_F(BadFiles, SkipLeavesEveryOtherExampleAsItWas) {
  std::erase_if(whole_, is_bad);
  for (const Dataset& dataset : {*pets_, *slow_pets_}) {
    for (const LoaderOptions& options :
         {LoaderOptions{.workers = 1}, LoaderOptions{.workers = 5, .memory_budget = 900},
          LoaderOptions{.cache_bytes = 1_MiB}}) {
      EXPECT_EQ(run(crops(dataset, OnError::skip), options, 2), whole_);
    }
  }
}

TEST_F(BadFiles, SkipKeepsTheNumberOfBatchesEvenIfOneIsEmpty) {
  const DataStream ragged(*pets_, SequentialScheme{.batch_size = 1}, {.on_error = OnError::skip});
  for (const DataStream& stream : {ragged, ragged | CenterCrop(4, 4), ragged | Padding()}) {
    std::vector<std::size_t> sizes;
    for (const Batch& batch : Loader(stream)) sizes.push_back(batch.size());
    EXPECT_EQ(sizes.size(), 20);
    EXPECT_EQ(std::ranges::count(sizes, 0), 3);
  }
}

TEST_F(BadFiles, AreCountedEachTimeAndListedOnce) {
  for (const OnError on_error : {OnError::skip, OnError::substitute}) {
    std::vector<std::string> told;
    Loader loader(DataStream(*pets_, SequentialScheme{.batch_size = 8}, {.on_error = on_error}),
                  {.on_bad_example = [&](const BadExample& bad) { told.push_back(bad.key); }});
    take_epoch(loader);
    EXPECT_THAT(told, ElementsAre("cat.2.jpg", "dog.7.jpg", "dog.9.jpg"));
    take_epoch(loader);
    const Profile profile = loader.profile();
    EXPECT_EQ(profile.bad_count, 6);
    EXPECT_THAT(profile.bad, ElementsAre(Field(&BadExample::error, "the file is empty"),
                                         Field(&BadExample::error, HasSubstr("cut off")),
                                         Field(&BadExample::error, HasSubstr("No such file"))));
  }
}

TEST_F(BadFiles, SubstitutesFillOnlyTheGapsAndBringTheirOwnLabels) {
  const std::vector<Delivered> filled = run(crops(*pets_, OnError::substitute), {.workers = 1}, 2);
  ASSERT_EQ(filled.size(), whole_.size());
  std::set<std::string> substitutes;
  for (std::size_t i = 0; i < filled.size(); ++i) {
    EXPECT_FALSE(is_bad(filled[i]));
    EXPECT_EQ(filled[i].sources[1].values<std::int64_t>()[0], filled[i].key.starts_with("dog"));
    if (is_bad(whole_[i])) {
      substitutes.insert(filled[i].key);
    } else {
      EXPECT_EQ(filled[i], whole_[i]);
    }
  }
  EXPECT_GT(substitutes.size(), 2);
  EXPECT_EQ(run(crops(*slow_pets_, OnError::substitute), {.workers = 5, .memory_budget = 900}, 2),
            filled);
}

TEST_F(BadFiles, APacksMarkersAreSkippedAndSubstitutedAlike) {
  const TempFolder elsewhere;
  pack(*pets_, elsewhere / "pets.hrp", {.on_error = OnError::skip});
  for (const OnError on_error : {OnError::skip, OnError::substitute}) {
    EXPECT_EQ(run(crops(open(elsewhere / "pets.hrp"), on_error)), run(crops(*pets_, on_error)));
  }
  EXPECT_ERROR(UsageError, "cannot substitute",
               pack(*pets_, elsewhere / "other.hrp", {.on_error = OnError::substitute}));
}

TEST(OnError, SubstitutingGivesUpWhenAllAreBad) {
  const TempFolder folder;
  folder.write("only.jpg", "");
  const DataStream stream(open(folder.path()), SequentialScheme{},
                          {.on_error = OnError::substitute});
  EXPECT_ERROR(DataError, "only.jpg: the file is empty; it is the last of 256", run(stream));
}

TEST(OnError, NeverHidesAFaultOfTheSystemOrOfAUsersFunction) {
  const TempFolder folder;
  write_pets(folder, 4);
  const auto storage = std::make_shared<WatchedStorage>();
  storage->before_read = [](const auto&...) { throw IoError("the network is down"); };
  const Dataset remote = open(folder.path(), {.storage = storage});
  const Mapping buggy([](const Tensor&) -> Tensor { throw DataError("a bug"); });
  for (const OnError on_error : {OnError::skip, OnError::substitute}) {
    EXPECT_ERROR(IoError, "is down", run({remote, SequentialScheme{}, {.on_error = on_error}}));
    EXPECT_ERROR(DataError, "a bug",
                 run(DataStream(numbers(4), SequentialScheme{}, {.on_error = on_error}) | buggy));
  }
  EXPECT_ERROR(IoError, "is down", pack(remote, folder / "out.hrp", {.on_error = OnError::skip}));
}

/// "good.jpg", and "hurt.jpg", which lacks the end of its compressed data.
void write_good_and_hurt(const TempFolder& folder) {
  std::vector<std::uint8_t> file = encode_jpeg(make_picture(200, 200, 1), {.quality = 100});
  folder.write("good.jpg", file);
  file.erase(file.end() - 300, file.end() - 2);
  folder.write("hurt.jpg", file);
}

TEST(Damage, OutsideTheWindowIsABadExampleInEveryEpochUnlessItIsAccepted) {
  const TempFolder folder;
  write_good_and_hurt(folder);
  const Dataset files = open(folder.path());
  const auto middles = [&](const Dataset& data, std::size_t cache_bytes) {
    return run(DataStream(data, SequentialScheme{}, {.on_error = OnError::skip}) | CenterCrop(8, 8),
               {.cache_bytes = cache_bytes}, 2);
  };
  for (const std::size_t cache_bytes : {std::size_t{0}, 1_MiB}) {
    const std::vector<Delivered> all = middles(accept_damage(files), cache_bytes);
    ASSERT_EQ(all.size(), 4);
    EXPECT_EQ(all[1].sources, all[0].sources);
    EXPECT_THAT(middles(files, cache_bytes), ElementsAre(all[0], all[0]));
  }
  EXPECT_ERROR(DataError, "hurt.jpg: the JPEG is damaged", files[1]);
}

TEST(Damage, ThatIsAcceptedPassesThroughInspectAndAPack) {
  const TempFolder folder;
  const TempFolder out;
  write_good_and_hurt(folder);
  const Dataset files = open(folder.path());
  EXPECT_EQ(inspect(files).bad.size(), 1);
  EXPECT_EQ(inspect(accept_damage(files)).bad.size(), 0);
  EXPECT_ERROR(DataError, "accept_damage", pack(files, out / "p.hrp"));
  pack(accept_damage(files), out / "p.hrp");
  EXPECT_ERROR(DataError, "accept_damage", load_all(open(out / "p.hrp")));
  EXPECT_EQ(load_all(accept_damage(open(out / "p.hrp"))), load_all(accept_damage(files)));
}

TEST(Damage, AStateOutlastsAcceptingIt) {
  const TempFolder folder;
  write_good_and_hurt(folder);
  const Dataset files = open(folder.path());
  Loader refusing(DataStream(files, SequentialScheme{1}));
  refusing.begin();
  Loader accepting(DataStream(accept_damage(files), SequentialScheme{1}));
  accepting.restore(refusing.state());
  EXPECT_THAT(take_epoch(accepting), ElementsAre(Field(&Delivered::key, "hurt.jpg")));
}

TEST(Damage, AFileThatChangesBetweenEpochsIsCheckedAgain) {
  const TempFolder folder;
  write_good_and_hurt(folder);
  const DataStream stream =
      DataStream(subset(open(folder.path()), 0, 1), SequentialScheme{}) | CenterCrop(8, 8);
  Loader loader(stream);
  const auto take_fresh_epoch = [&] {
    // Work that ran ahead has read the earlier file.
    loader.set_epoch(loader.next_epoch() + 1000);
    return take_epoch(loader);
  };
  const std::vector<Delivered> first = take_epoch(loader);
  EXPECT_EQ(take_fresh_epoch(), first);

  std::filesystem::rename(
      folder.write("other.jpg", encode_jpeg(make_picture(200, 200, 2), {.quality = 100})),
      folder / "good.jpg");
  EXPECT_EQ(take_fresh_epoch(), run(stream));
  std::filesystem::rename(folder / "hurt.jpg", folder / "good.jpg");
  EXPECT_ERROR(DataError, "the JPEG is damaged", take_fresh_epoch());
}

TEST(Verify, ChecksAllOfAPackedImage) {
  const TempFolder folder;
  folder.write("images/only.jpg", encode_jpeg(make_picture(200, 200, 1)));
  pack(open(folder / "images"), folder / "one.hrp");
  std::vector<std::uint8_t> bytes = read_file(folder / "one.hrp");
  bytes[bytes.size() - 10] ^= 1;
  const Dataset hurt = open(folder.write("one.hrp", bytes));
  EXPECT_EQ(run(DataStream(hurt, SequentialScheme{}) | CenterCrop(8, 8)).size(), 1);
  EXPECT_ERROR(DataError, "only.jpg",
               run(DataStream(hurt, SequentialScheme{}, {.verify = true}) | CenterCrop(8, 8)));
}

}  // namespace
}  // namespace headrace::testing
