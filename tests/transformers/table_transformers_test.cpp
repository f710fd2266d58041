#include <sstream>

#include <fmt/format.h>

#include "tests/support/tables.h"

namespace headrace::testing {
namespace {

class TableTransformers : public TableFixture {
 protected:
  /// A source of the other data, after a pipeline that was fitted to the training data and has been
  /// through its text.
  std::string result(std::string_view pipeline, std::string_view source) const {
    const std::string text = to_string(fit(parse_pipeline(pipeline), train_));
    EXPECT_EQ(to_string(parse_pipeline(text)), text);
    return values_of(other_, source, parse_pipeline(text));
  }

  Schema schema_after(const Pipeline& pipeline) const {
    return (DataStream(train_, SequentialScheme{2}) | pipeline).schema();
  }

  const Dataset train_ = table("n,pet,k,y\n1,cat,5,10.5\n3,dog,5,20.5\n1,dog,5,10.5\n3,?,5,20.5");
  const Dataset other_ = table("n,pet,k,y\n4,cat,7,25.5\n?,emu,5,15.5\n1,,5,10.5\n3,dog,5,0.5",
                               {.layout = table_layout(train_)});
};

TEST_F(TableTransformers, StandardizeUsesTheTrainingDataAndGivesZeroForAMissingCell) {
  EXPECT_EQ(result("standardize", "features"), "2 2 | 0 0 | -1 0 | 1 0");
  EXPECT_EQ(result("standardize(k, [1], [2]) | standardize(n)", "features"),
            "3 2 | 2 0 | 2 -1 | 2 1");
}

TEST_F(TableTransformers, StandardizeKeepsTheDigitsOfNumbersFarFromZero) {
  const Dataset times = table("t,y\n1700000000001,a\n1700000000003,a");
  EXPECT_EQ(values_of(times, "features", fit(Standardize(), times)), "-1 | 1");
}

TEST_F(TableTransformers, BucketizeStartsABucketAtEachBoundary) {
  EXPECT_EQ(result("bucketize(n, boundaries=[1, 2, 4])", "wide"), "4 | 0 | 2 | 3");
  EXPECT_EQ(result("bucketize(into=categories)", "categories"), "2 4 | 0 4 | 1 4 | 2 4");
}

TEST_F(TableTransformers, AValueThatMostRowsHaveUsesUpOnlyOneBucket) {
  std::string text = "gain,y\n";
  for (int row = 0; row < 100; ++row) text += fmt::format("{},a\n", std::max(row - 90, 0));
  EXPECT_EQ(to_string(fit(Bucketize({}, {.buckets = 4}), table(text))),
            "bucketize([gain], boundaries=[[1, 4, 7]])");
}

TEST_F(TableTransformers, AVocabularyHasIdsForMissingAndUnknownAndThenByFrequency) {
  EXPECT_EQ(result("vocabulary", "categories"), "3 | 1 | 0 | 2");
  EXPECT_EQ(result("vocabulary(min_count=2)", "wide"), "1 | 1 | 0 | 2");
  EXPECT_EQ(result("vocabulary(max_words=1)", "wide"), "1 | 1 | 0 | 2");
  EXPECT_EQ(result("vocabulary(pet, words=[emu, cat])", "wide"), "3 | 2 | 0 | 1");
  EXPECT_EQ(result("vocabulary(n)", "wide"), "1 | 0 | 2 | 3");
  EXPECT_EQ(result("vocabulary(n, words=[4])", "wide"), "2 | 0 | 1 | 1");
}

TEST_F(TableTransformers, OnlyTheTrainingPartsWordsAreLearntAndTheyMayHoldAnything) {
  const Dataset data = table("w,y\n\"a \"\"b\"\",\n| c\\\",1\nheld out,1", {.has_header = true});
  const Pipeline fitted = parse_pipeline(to_string(fit(Vocabulary(), subset(data, 0, 1))));
  EXPECT_EQ(values_of(data, "categories", fitted), "2 | 1");
}

TEST_F(TableTransformers, AWordIsTheSameWithAnyLineEndInIt) {
  const Dataset data = table("w,y\n\"a\r\r\nb\",1\n\"a\r\nb\",1\n\"a\nb\",1", {.has_header = true});
  EXPECT_EQ(values_of(data, "categories", fit(Vocabulary(), subset(data, 0, 1))), "2 | 2 | 2");
}

TEST_F(TableTransformers, EachColumnHasItsOwnRangeInEachSource) {
  const std::string_view text = "bucketize(n) | vocabulary([pet, k])";
  EXPECT_EQ(result(text, "categories"), "3 5 | 1 6 | 0 6 | 2 6");
  EXPECT_EQ(result(text, "wide"), "2 6 8 | 0 4 9 | 1 3 9 | 2 5 9");
  const Schema schema = schema_after(fit(parse_pipeline(text), train_));
  EXPECT_EQ(schema["categories"].id_count, 7);
  EXPECT_EQ(schema["wide"].id_count, 10);
}

/// Saved models depend on these ids. They were worked out apart, with libxxhash.
TEST_F(TableTransformers, HashesNeverChange) {
  EXPECT_EQ(result("hash_buckets([pet, n], 1000)", "categories"),
            "140 1425 | 837 1001 | 0 1095 | 62 1820");
  EXPECT_EQ(result("cross([pet, n], 1000)", "wide"), "121 | 466 | 61 | 812");
  EXPECT_EQ(result("bucketize(n, boundaries=[], into=b) | cross([n, k], 1000, into=c)", "c"),
            "765 | 413 | 898 | 898");
}

TEST_F(TableTransformers, TargetsAreStandardizedAndTheScaleTakesThemBack) {
  EXPECT_EQ(result("standardize_targets", "targets"), "2 | 0 | -1 | -3");
  const Pipeline twice = fit(StandardizeTargets(TargetScale{1, 2}) | StandardizeTargets(), train_);
  EXPECT_THAT(target_scale(twice), ::testing::FieldsAre(15.5, 5));
  EXPECT_THAT(target_scale(Flatten()), ::testing::FieldsAre(0, 1));
  const Dataset unlabelled = table("n,pet,k\n1,cat,5", {.layout = table_layout(train_)});
  EXPECT_EQ(values_of(unlabelled, "numbers", twice), "1 5");
}

TEST_F(TableTransformers, AnEmptyBatchPassesThrough) {
  const Dataset data = table("n,pet,y\n1,cat,?\n2,dog,0.5");
  const DataStream stream(data, SequentialScheme{1}, {.on_error = OnError::skip});
  EXPECT_EQ(run(stream | fit(Standardize() | Vocabulary() | Bucketize(), data)).size(), 1);
}

TEST_F(TableTransformers, AMistakeIsAUsageErrorThatSaysWhatToDo) {
  for (const char* text : {"standardize", "bucketize", "vocabulary", "standardize_targets"}) {
    EXPECT_ERROR(UsageError, "it is not fitted; use", schema_after(parse_pipeline(text)));
  }
  const std::vector<std::pair<std::string_view, std::string>> mistakes = {
      {"standardize(pet)", "the column 'pet' holds text"},
      {"vocabulary(pets)", "unknown column 'pets'; did you mean 'pet'"},
      {"standardize(n, [1], [0])", "a deviation above 0"},
      {"standardize([n, k], [1], [1])", "a mean for each of the 2 columns"},
      {"standardize_targets(mean=1)", "a deviation above 0"},
      {"bucketize(n, boundaries=[2, 2])", "must be finite, and rise"},
      {"bucketize(n, boundaries=[a])", "a list of numbers"},
      {"vocabulary(pet, words=[a, a])", "'a' is given twice"},
      {"vocabulary(pet, into=texts)", "no vector of ids"},
      {"vocabulary(pet, into=[])", "one or more different sources"},
      {"hash_buckets(pet, 0)", "buckets must be from 1"},
      {"cross(pet, 9)", "two or more columns"},
      {"filter_sources(targets) | cross([n, k], 9)", "the data has no columns"}};
  for (const auto& mistake : mistakes) {
    EXPECT_ERROR(UsageError, mistake.second, result(mistake.first, "wide"));
  }
  EXPECT_ERROR(UsageError, "without classes", fit(StandardizeTargets(), table("x,y\n1,a")));
}

using ChosenPreprocessing = TableFixture;

TEST_F(ChosenPreprocessing, IdsConstantsAndFreeTextAreLeftOut) {
  std::string text = "no,OrderId,shop_id,size,color,shape,note,version,spare,price\n";
  for (int row = 0; row < 600; ++row) {
    text += fmt::format("{},{},{},{},c{},s{},note {},2,,{}.5\n", row, 37 * row, row % 50, row % 31,
                        row % 3, row % 2, row % 400, row);
  }
  const Preprocessing chosen = choose_preprocessing(table(text));
  std::ostringstream lines;
  lines << chosen;
  EXPECT_EQ(lines.str(),
            "left out, as an id: no, OrderId\n"
            "vocabulary: shop_id, color, shape\n"
            "standardized and bucketized: size\n"
            "left out, as names or free text: note\n"
            "left out, as constant: version\n"
            "left out, as empty: spare\n"
            "target, for regression: price\n");
  EXPECT_EQ(to_string(chosen.pipeline),
            "standardize([size]) | vocabulary([shop_id, color, shape], min_count=2) | "
            "bucketize([size], buckets=6) | cross([color, shape], 1000) | standardize_targets");
}

TEST_F(ChosenPreprocessing, VeryManyCategoriesAreHashed) {
  std::string text = "item,y\n";
  for (int row = 0; row < 20'002; ++row) text += fmt::format("i{},a\n", row / 2);
  EXPECT_EQ(to_string(choose_preprocessing(table(text)).pipeline), "hash_buckets([item], 65536)");
}

TEST_F(ChosenPreprocessing, ALoneColumnThatCountsUpIsKeptAndNoUsableColumnIsAnError) {
  std::string text = "x,y\n";
  for (int row = 0; row < 30; ++row) text += fmt::format("{},{}\n", row, row % 2);
  EXPECT_EQ(to_string(choose_preprocessing(table(text)).pipeline), "standardize([x])");
  EXPECT_ERROR(DataError, "table.csv: no column is of use",
               choose_preprocessing(table("x,y\n1,a\n1,b")));
  EXPECT_ERROR(UsageError, "expected a table's rows", choose_preprocessing(numbers(3)));
}

}  // namespace
}  // namespace headrace::testing
