// Data sets as values: subsets, splits, labels and single examples.

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

Numbers column_of(const Dataset& dataset, std::string_view source) {
  const Tensor column = labels(dataset, source);
  return {column.values<std::int64_t>().begin(), column.values<std::int64_t>().end()};
}

/// `features` are the row numbers.
Dataset with_classes(const Numbers& classes) {
  const Shape shape = {std::ssize(classes)};
  return ArrayDataset(
      {{"features", Tensor(count_up(0, shape[0]), shape)}, {"targets", Tensor(classes, shape)}});
}

std::int64_t count_of_class(const Dataset& dataset, std::int64_t label) {
  return std::ranges::count(column_of(dataset, "targets"), label);
}

/// Five classes, from common to rare, in a random order.
Numbers skewed_classes(std::size_t count, Random& random) {
  Numbers classes(count);
  for (std::int64_t& label : classes) label = std::min(random.integer(0, 4), random.integer(0, 4));
  return classes;
}

void expect_whole_groups(const Split& parts, const Numbers& groups) {
  std::set<std::int64_t> held_out;
  for (const std::int64_t row : column_of(parts.valid, "features")) held_out.insert(groups[row]);
  for (const std::int64_t row : column_of(parts.train, "features")) {
    ASSERT_FALSE(held_out.contains(groups[row]));
  }
  EXPECT_EQ(parts.train.size() + parts.valid.size(), groups.size());
}

TEST(SubsetByIndices, TakesAnyOrderAndRepeats) {
  const Dataset part = subset(numbers(10), {7, 2, 7, 9});
  EXPECT_EQ(joined(batches_of(DataStream(part, SequentialScheme{}))), (Numbers{7, 2, 7, 9}));
  EXPECT_EQ(subset(part, {3, 0}).key(0), "9");
  EXPECT_EQ(subset(part, {}).size(), 0);
  EXPECT_ERROR(UsageError, "no example 4 among the 4", subset(part, {0, 4}));
}

TEST(SubsetByIndices, OfAPackCanBeReadInBlocks) {
  const TempFolder folder;
  const TempFolder packs;
  write_pets(folder, 8);
  const std::vector<std::size_t> indices = {7, 6, 6, 0, 1, 2, 1, 5};
  const Dataset pack = packed(open(folder.path()), packs / "pets.hrp",
                              {.storage = std::make_shared<WatchedStorage>()});
  const auto by_blocks = [&](const Dataset& data) {
    return run(DataStream(subset(data, indices), BlockShuffledScheme{.block_size = 4}));
  };
  EXPECT_EQ(by_blocks(pack), by_blocks(open(folder.path())));
}

TEST(StratifiedSplit, GivesEachClassItsShareToWithinOneExample) {
  Random random(1, "classes", {});
  for (const std::uint64_t size : {7, 50, 333}) {
    const Dataset data = with_classes(skewed_classes(size, random));
    const Split parts = split(data, {.valid_fraction = 0.3, .seed = size, .stratify = true});
    ASSERT_EQ(parts.valid.size(), split(data, {.valid_fraction = 0.3}).valid.size());
    const double share = static_cast<double>(parts.valid.size()) / size;
    Numbers held_out;
    for (const Split& fold : k_fold(data, {.folds = 4, .seed = size, .stratify = true})) {
      EXPECT_LT(std::abs(fold.valid.size() - size / 4.0), 1);
      for (int label = 0; label < 5; ++label) {
        const std::int64_t all = count_of_class(data, label);
        EXPECT_LT(std::abs(count_of_class(fold.valid, label) - all / 4.0), 1);
        EXPECT_LT(std::abs(count_of_class(parts.valid, label) - all * share), 1);
      }
      held_out = joined({held_out, column_of(fold.valid, "features")});
    }
    std::ranges::sort(held_out);
    EXPECT_EQ(held_out, count_up(0, size));
  }
}

TEST(GroupedSplit, KeepsGroupsWholeAndComesNearTheShares) {
  Random random(1, "groups", {});
  const Numbers classes = skewed_classes(2000, random);
  const Dataset data = with_classes(classes);
  Numbers mixed;
  Numbers pure;
  for (const std::int64_t label : classes) {
    mixed.push_back(random.integer(-200, 200));
    pure.push_back(100 * label + random.integer(0, 80 - 15 * label));
  }
  for (const Numbers& groups : {mixed, pure}) {
    std::map<std::int64_t, int> sizes;
    int largest = 0;
    for (const std::int64_t group : groups) largest = std::max(largest, ++sizes[group]);
    for (const bool stratify : {false, true}) {
      std::vector<Split> splits = k_fold(data, {.stratify = stratify, .groups = groups});
      splits.push_back(split(data, {.stratify = stratify, .groups = groups}));
      for (const Split& parts : splits) {
        expect_whole_groups(parts, groups);
        EXPECT_NEAR(parts.valid.size(), 400, largest);
        for (int label = 0; stratify && label < 5; ++label) {
          EXPECT_NEAR(count_of_class(parts.valid, label), count_of_class(data, label) / 5.0,
                      largest);
        }
      }
    }
  }
}

TEST(GroupedSplit, LeavesNoPartEmpty) {
  const Numbers groups = {1, 1, 1, 1, 1, 1, 2, 2, 2, 3};
  for (const double fraction : {0.1, 0.9}) {
    const Split parts =
        split(numbers(10), {.valid_fraction = fraction, .groups = {1, 1, 1, 1, 1, 2, 2, 2, 2, 2}});
    EXPECT_EQ(parts.valid.size(), 5);
  }
  for (const Split& fold : k_fold(numbers(10), {.folds = 3, .stratify = true, .groups = groups})) {
    EXPECT_GT(fold.valid.size(), 0);
    expect_whole_groups(fold, groups);
  }
}

TEST(Splits, AreFixedByTheSeed) {
  const Dataset data = with_classes({0, 0, 1, 0, 1, 0, 0, 0, 1, 0, 1, 0});
  const Numbers groups = {5, 5, 4, 4, 3, 3, 2, 2, 1, 1, 0, 0};
  const auto rows = [](const Split& parts) { return column_of(parts.valid, "features"); };
  const auto all_kinds = [&](std::uint64_t seed) {
    return std::vector{rows(split(data, {0.25, seed, true})),
                       rows(k_fold(data, {3, seed, true})[1]),
                       rows(split(data, {0.3, seed, false, groups})),
                       rows(k_fold(data, {3, seed, true, groups})[1])};
  };
  EXPECT_EQ(all_kinds(1),
            (std::vector<Numbers>{{1, 2, 3}, {2, 3, 5, 6}, {6, 7, 10, 11}, {2, 3, 10, 11}}));
  for (int kind = 0; kind < 4; ++kind) {
    std::set<Numbers> different;
    for (int seed = 0; seed < 20; ++seed) different.insert(all_kinds(seed)[kind]);
    EXPECT_GE(different.size(), 6) << kind;
  }
}

TEST(Splits, RefuseWhatCannotBeDealt) {
  EXPECT_ERROR(UsageError, "split: expected a group for each of the 10 examples, got 2",
               split(numbers(10), {.groups = {1, 2}}));
  EXPECT_ERROR(UsageError, "k_fold: 3 parts need at least as many groups, got 2",
               k_fold(numbers(4), {.folds = 3, .groups = {1, 2, 1, 2}}));
  const Tensor floats(DType::float16, {10});
  EXPECT_ERROR(UsageError, "split: expected one class number an example",
               split(ArrayDataset({{"targets", floats}}), {.stratify = true}));
  EXPECT_ERROR(UsageError, "'targets'",
               k_fold(ArrayDataset({{"features", floats}}), {.stratify = true}));
}

TEST(AllLabels, ComeWithoutReadingAnImage) {
  const TempFolder folder;
  write_pets(folder, 4);
  const auto storage = std::make_shared<WatchedStorage>();
  const Dataset pets = open(folder.path(), {.storage = storage});
  storage->reads = 0;
  Numbers expected;
  for (const int index : {3, 0, 2}) expected.push_back(pets.key(index).starts_with("dog") ? 1 : 0);
  EXPECT_EQ(labels(subset(pets, {3, 0, 2})), Tensor(expected, {3}));
  EXPECT_EQ(storage->reads, 0);
  EXPECT_ERROR(UsageError, "holds images", labels(pets, "features"));
  EXPECT_ERROR(UsageError, "'target'", labels(pets, "target"));
}

TEST(AllLabels, KeepTheTypeAndShapeOfTheirSource) {
  const Tensor points(std::vector<float>{1, 2, 3, 4, 5, 6}, {3, 2});
  const RaggedTensor words = RaggedTensor::from_rows({points[0], points[1], Tensor()});
  const Dataset data = ArrayDataset({{"points", points}, {"words", words}});
  EXPECT_EQ(labels(data, "points"), points);
  EXPECT_EQ(labels(subset(data, 0, 0), "points").shape(), (Shape{0, 2}));
  EXPECT_ERROR(UsageError, "varies in shape", labels(data, "words"));
}

TEST(ExampleByIndex, HasTheBytesAndTheErrorsOfALoader) {
  const TempFolder folder;
  const TempFolder packs;
  write_assorted_images(folder, 8, 1);
  folder.write("cat/turned.jpg", encode_jpeg(make_picture(30, 50, 1), {.orientation = 6}));
  const Dataset pack = packed(open(folder.path()), packs / "pets.hrp");
  folder.write("dog/broken.jpg", "\xFF\xD8\xFF\xE0");
  const Dataset files = open(folder.path());
  for (const Dataset& data : {files, ignore_orientation(files), pack}) {
    std::vector<Attempt> by_index(data.size());
    for (std::size_t index = 0; index < data.size(); ++index) {
      try {
        const Example example = data[index];
        by_index[index].sources = {example.at("features"), example.at("targets")};
      } catch (const DataError& error) {
        by_index[index].error = error.what();
      }
    }
    EXPECT_EQ(by_index, attempt_all(data));
  }
  EXPECT_ERROR(UsageError, "no example 9 among the 9", pack[9]);
}

TEST(ExampleByIndex, AsksACustomReaderOnceOnTheCallingThread) {
  struct Watched final : ExampleReader {
    std::size_t size() const override { return 5; }
    Schema schema() const override { return pair_schema(); }
    Example get(std::size_t index, const std::stop_token& /*stop*/) const override {
      callers.push_back(std::this_thread::get_id());
      return pair_of(index);
    }
    mutable std::vector<std::thread::id> callers;
  };
  const auto reader = std::make_shared<Watched>();
  EXPECT_EQ(CustomDataset(reader)[3], pair_of(3));
  EXPECT_EQ(reader->callers, std::vector{std::this_thread::get_id()});
}

}  // namespace
}  // namespace headrace::testing
