#include <limits>

#include <sys/mman.h>

#include "src/base/core/access.h"
#include "src/stream/reader.h"
#include "tests/datasets/arrow/built_arrays.h"
#include "tests/support/images.h"
#include "tests/support/tables.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;

const ArrowOptions as_sources{.as_table = false};

Built longs(const std::vector<std::int64_t>& values) {
  return plain_array("l", values);
}

Built floats(const std::vector<float>& values) {
  return plain_array("f", values);
}

Built words(const std::vector<std::string>& cells) {
  return string_array("u", cells);
}

std::string jpeg_file(int seed) {
  const std::vector<std::uint8_t> file = encode_jpeg(make_picture(16, 24, seed));
  return {file.begin(), file.end()};
}

Tensor pixels_of(int seed) {
  return decode_jpeg(encode_jpeg(make_picture(16, 24, seed)));
}

std::string text_of(const Tensor& bytes) {
  return {bytes.values<std::uint8_t>().begin(), bytes.values<std::uint8_t>().end()};
}

Built with_features(const Built& table, const std::string& features) {
  return table.with_metadata({{"huggingface", R"({"info": {"features": )" + features + "}}"}});
}

TEST(Arrow, TheArraysLastAsLongAsTheDataSetAndAllElseIsReleasedAtOnce) {
  const Built batch = longs({1, 2}).called("x");
  Producer producer({batch, batch.sliced(0, 0), batch});
  ArrowArrayStream stream = producer.stream();
  std::optional<Dataset> data = subset(ArrowDataset(&stream), 1, 3);
  EXPECT_EQ(stream.release, nullptr);
  EXPECT_EQ(producer.live, 2);
  EXPECT_EQ(values_of(*data, "x"), "2 | 1");
  data.reset();
  EXPECT_EQ(producer.live, 0);
  EXPECT_ERROR(UsageError, "null or released", ArrowDataset{&stream});
}

TEST(Arrow, ASchemaAndAnArrayAreTakenOverToo) {
  Producer producer({longs({4, 5})});
  ArrowSchema schema = producer.schema();
  ArrowArray array = producer.array(0);
  const ArrowDataset data(&schema, &array);
  EXPECT_TRUE(schema.release == nullptr && array.release == nullptr);
  EXPECT_EQ(producer.live, 1);
  EXPECT_EQ(values_of(data, "c0"), "4 | 5");

  array = producer.array(0);
  EXPECT_ERROR(UsageError, "null or released", ArrowDataset(nullptr, &array));
  EXPECT_EQ(producer.live, 1);
}

TEST(Arrow, AFailureReleasesAllThatWasGiven) {
  Producer producer({longs({1}), longs({2})});
  EXPECT_ERROR(UsageError, "no row 2 among the 2", producer.open({}, {}, {.rows = {{0, 2}}}));
  EXPECT_ERROR(UsageError, "'absent'", producer.open({}, {.columns = {"absent"}}));
  producer.failing_batch = 1;
  EXPECT_ERROR(DataError, "cannot read its rows: the query failed", producer.open());
  EXPECT_EQ(producer.live, 0);
}

TEST(Arrow, ImagesAndArraysAreNotCopied) {
  Producer producer(
      {struct_array({string_array("z", {jpeg_file(0), jpeg_file(1)}).called("photo"),
                     fixed_list_array(4, floats({0, 1, 2, 3, 4, 5, 6, 7})).called("v")})});
  const Dataset data = producer.open();
  detail::Budget unlimited(std::numeric_limits<std::size_t>::max());
  detail::Scratch scratch(unlimited, detail::Use::scratch);
  const detail::Reader& reader = *detail::Access::impl(data);
  const std::vector<Built>& columns = producer.batches[0].children;

  const void* file = std::get<detail::EncodedImage>(reader.fetch_whole(1, 0, scratch)).bytes.data();
  EXPECT_EQ(file, columns[0].buffers[2].data() + jpeg_file(0).size());
  const void* vector = std::get<detail::ArrayRecord>(reader.fetch_whole(1, 1, scratch)).data;
  EXPECT_EQ(vector, columns[1].children[0].buffers[1].data() + 4 * sizeof(float));
}

TEST(Arrow, AWorkerDoesNotWaitForAnImageThatIsNotInMemory) {
  Producer producer({string_array("z", {std::string(10'000, 'x')}).called("image")});
  // Pages that were never touched are absent, as those of a mapped file are until they are read.
  void* pages = mmap(nullptr, 10'000, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ArrowSchema schema = producer.schema();
  ArrowArray array = producer.array(0);
  array.buffers[2] = pages;
  const ArrowDataset data(&schema, &array);
  detail::Budget unlimited(std::numeric_limits<std::size_t>::max());
  detail::Scratch scratch(unlimited, detail::Use::scratch);
  const detail::Reader& reader = *detail::Access::impl(data);
  const detail::Fetch on_worker(scratch, detail::Fetch::Waiting::refused);

  EXPECT_TRUE(is_pending(reader.fetch(0, 0, on_worker)));
  reader.fetch_whole(0, 0, scratch);
  EXPECT_FALSE(is_pending(reader.fetch(0, 0, on_worker)));
  munmap(pages, 10'000);
}

TEST(Arrow, EveryLayoutOfTextAndBytesGivesTheSameCells) {
  const std::vector<std::string> cells = {"skipped, and long", "",     "twelve bytes",
                                          "thirteen byte",     "null", "the last long one"};
  for (const char* format : {"u", "U", "vu", "z", "Z", "vz"}) {
    Producer producer({string_array(format, cells).with_nulls({4}).sliced(1, 5).called("note")});
    const Dataset data = producer.open();
    for (const std::size_t row : {0, 1, 2, 4}) {
      EXPECT_EQ(text_of(data[row].at("note")), cells[row + 1]) << format;
    }
    EXPECT_ERROR(DataError, "row 3: the column 'note' is null", data[3]);
  }
  Producer fixed({Built{"w:2", 3, {"", "abcdef"}}.sliced(1, 2)});
  EXPECT_EQ(text_of(fixed.open()[1].at("c0")), "ef");
}

TEST(Arrow, TheOffsetsOfEveryLevelAddUp) {
  const Built elements = longs({-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9}).sliced(1, 10);
  const Built pairs = fixed_list_array(2, elements).sliced(1, 4);
  const Built lists = list_array({0, 0, 1, 3, 3, 4}, pairs).sliced(1, 4).called("pairs");
  const Built flags =
      flag_array({false, false, false, false, false, false, false, false, true, false, true})
          .sliced(7, 4)
          .called("flag");
  Producer producer({struct_array({lists, flags}).sliced(1, 3)});
  const Dataset data = producer.open();
  EXPECT_EQ(to_string(data.schema()["features"]), "features: int64 (?, 2)");
  EXPECT_EQ(values_of(data, "features"), "4 5 6 7 |  | 8 9");
  EXPECT_EQ(data[1].at("features").shape(), (Shape{0, 2}));
  EXPECT_EQ(values_of(data, "flag"), "1 | 0 | 1");
}

TEST(Arrow, RowsArePickedAcrossChunks) {
  Producer producer({longs({0, 1}), longs({}), longs({9, 2, 3}).sliced(1, 2), longs({4})});
  EXPECT_EQ(values_of(producer.open(), "c0"), "0 | 1 | 2 | 3 | 4");
  const Dataset picked = producer.open({}, {}, {.rows = {{4, 2, 2, 1}}});
  EXPECT_EQ(values_of(picked, "c0"), "4 | 2 | 2 | 1");
  EXPECT_EQ(picked.key(0), "0");
  EXPECT_ERROR(DataError, "it has no rows",
               producer.open({}, {}, {.rows = std::vector<std::size_t>()}));
}

TEST(Arrow, ANullFloatIsNaNAndOtherNullsAndJaggedListsAreBadExamples) {
  Producer gaps({list_array({0, 2, 4}, floats({1, 2, 3, 4}).with_nulls({1})).with_nulls({1})});
  EXPECT_EQ(values_of(subset(gaps.open(), 0, 1), "features"), "1 nan");
  EXPECT_ERROR(DataError, "row 1: the column 'c0' is null", gaps.open()[1]);

  Producer integers({list_array({0, 2}, longs({1, 2}).with_nulls({0}))});
  EXPECT_ERROR(DataError, "a null where an integer is needed", integers.open()[0]);
  Producer jagged({list_array({0, 2}, list_array({0, 1, 3}, longs({1, 2, 3})))});
  EXPECT_ERROR(DataError, "lists of different lengths", jagged.open()[0]);
}

TEST(Arrow, ATensorHasItsShapeUnlessItIsPermutedOrDoesNotFit) {
  const auto tensor = [](const std::string& json) {
    return fixed_list_array(6, floats({1, 2, 3, 4, 5, 6}))
        .with_metadata({{"ARROW:extension:name", "arrow.fixed_shape_tensor"},
                        {"ARROW:extension:metadata", json}});
  };
  Producer plain({tensor(R"({"shape": [2, 3], "permutation": [0, 1]})")});
  EXPECT_EQ(plain.open()[0].at("features").shape(), (Shape{2, 3}));
  Producer permuted({tensor(R"({"shape": [2, 3], "permutation": [1, 0]})")});
  EXPECT_ERROR(DataError, "has the type permuted tensor", permuted.open());
  Producer larger({tensor(R"({"shape": [2, 4]})")});
  EXPECT_ERROR(DataError, "(2, 4), which its cells do not fit", larger.open());
  Producer damaged({tensor("{")});
  EXPECT_ERROR(DataError, "metadata is damaged", damaged.open());
}

TEST(Arrow, HuggingFacesImagesComeFromBytesOrPathsWithTheirClassNames) {
  const TempFolder folder;
  folder.write("1.jpg", jpeg_file(1));
  const Built images =
      struct_array({string_array("z", {jpeg_file(0), "", ""}).with_nulls({1}).called("bytes"),
                    words({"gone.jpg", "1.jpg", ""}).called("path")});
  Producer producer({with_features(
      struct_array({longs({1, 0, -1}).called("pet"), images.called("photo")}),
      R"({"pet": {"_type": "ClassLabel", "names": ["dog", "cat"]}, "photo": {"_type": "Image"}})")});
  const Dataset data = producer.open({}, {.root = folder.path()});
  EXPECT_THAT(data.schema().classes, ElementsAre("dog", "cat"));
  EXPECT_EQ(account(data).target, "pet");
  EXPECT_EQ(data[0].at("features"), pixels_of(0));
  EXPECT_EQ(data[1].at("features"), pixels_of(1));
  EXPECT_EQ(values_of(subset(data, 0, 2), "targets"), "1 | 0");
  EXPECT_ERROR(DataError, "row 2: the label is missing", labels(data));

  producer.batches[0].children[0] = longs({1, 2, 0}).called("pet");
  EXPECT_ERROR(DataError, "row 1: the column 'pet' has the label 2", producer.open());
}

TEST(Arrow, DictionariesGiveTheirOwnOrderOnlyIfItIsChosenAndShared) {
  const auto batch = [](const std::vector<std::string>& names, std::int64_t flags) {
    Built labels = dictionary_array({0, 1}, words(names).sliced(1, 3)).called("label");
    labels.flags = flags;
    return struct_array({floats({1, 2}).called("x"), labels});
  };
  const Built ordered = batch({"", "low", "high", "max"}, ARROW_FLAG_DICTIONARY_ORDERED);
  for (const ArrowOptions& arrow : {ArrowOptions(), as_sources}) {
    Producer chosen({ordered, ordered});
    EXPECT_THAT(chosen.open({}, arrow).schema().classes, ElementsAre("low", "high", "max"));
    Producer by_chance({batch({"", "low", "high", "max"}, 0)});
    EXPECT_THAT(by_chance.open({}, arrow).schema().classes, ElementsAre("high", "low"));
    Producer differing({ordered, batch({"", "high", "low", "max"}, 0)});
    EXPECT_EQ(values_of(differing.open({}, arrow), "targets"), "1 | 0 | 0 | 1");
  }
}

using ArrowTable = TableFixture;

TEST_F(ArrowTable, ItGivesWhatItsCsvFileDoes) {
  const Built batch = struct_array(
      {plain_array<std::int16_t>("s", {-3, 7, 0}).with_nulls({2}).called("count"),
       plain_array<double>("g", {0.1, std::numeric_limits<double>::quiet_NaN(), 2}).called("size"),
       plain_array<std::int64_t>("d:5,2", {-1210, -1, 7, 0, 0, 0}).sliced(0, 3).called("price"),
       plain_array<std::int32_t>("tdD", {-1, 0, 19'753}).called("day"),
       plain_array<std::int64_t>("tsm:UTC", {-500, 0, 90'000'000}).called("time"),
       plain_array<std::uint64_t>("L", {18'446'744'073'709'551'615U, 1, 2}).called("card"),
       flag_array({true, false, true}).called("owns"),
       string_array("vu", {" a long name for a job ", "?", "cook"}).called("job"),
       dictionary_array({1, 0, 0}, words({"Ely", ""}).with_nulls({1})).called("town"),
       Built{"n", 3, {}}.called("empty"), words({"no", "yes", "no"}).called("label")});
  Producer producer({batch.sliced(0, 1), batch.sliced(1, 2)});
  const Dataset saved = table(
      "count,size,price,day,time,card,owns,job,town,empty,label\n"
      "-3,0.1,-12.10,1969-12-31,1969-12-31 23:59:59.5,18446744073709551615,true,"
      "a long name for a job,,,no\n"
      "7,,0.07,1970-01-01,1970-01-01,1,false,?,Ely,,yes\n"
      ",2,0,2024-01-31,1970-01-02 01:00,2,true,cook,Ely,,no\n");
  const Dataset data = producer.open();
  EXPECT_EQ(data.schema(), saved.schema());
  for (const char* source : {"numbers", "texts", "targets"}) {
    EXPECT_EQ(values_of(data, source), values_of(saved, source));
  }
  EXPECT_EQ(values_of(data, "categories", fit(parse_pipeline("vocabulary"), data)),
            values_of(saved, "categories", fit(parse_pipeline("vocabulary"), saved)));
}

TEST_F(ArrowTable, NumbersAndDatesAreSpeltForATextColumn) {
  Producer producer({struct_array({plain_array<double>("g", {10001, 0.5}).called("zip"),
                                   plain_array<std::int64_t>("tss:", {0, 90'061}).called("at")})});
  const TableOptions options{.task = TableTask::none, .text_columns = {"zip", "at"}};
  EXPECT_EQ(
      values_of(producer.open({.table = options}), "texts"),
      values_of(table("zip,at\n10001,1970-01-01\n0.5,1970-01-02 01:01:01\n", options), "texts"));
}

TEST(Arrow, AnUnsupportedColumnIsNamedAndCanBeLeftOut) {
  Producer producer({struct_array(
      {longs({1}).called("x"), Built{"+ud:0,1", 1}.called("either"), words({"a"}).called("y")})});
  EXPECT_ERROR(DataError, "the column 'either' has the type union", producer.open());
  EXPECT_EQ(columns_of(producer.open({.table = {.target = "y"}}, {.columns = {"x"}})),
            "numbers: x; classes: a");
}

TEST(Arrow, MalformedArraysAreRefusedAndNeverFollowed) {
  const auto refusal = [](const Built& batch) {
    Producer producer({batch});
    return message_of<DataError>([&] { producer.open()[0]; });
  };
  EXPECT_THAT(refusal({"l", 1, {""}}), HasSubstr("too few buffers"));
  EXPECT_THAT(refusal({"l", 1, {"", ""}}), HasSubstr("values are absent"));
  EXPECT_THAT(refusal(longs({1}).sliced(-1, 1)), HasSubstr("out of range"));
  EXPECT_THAT(refusal({"+l", 1}), HasSubstr("no type of element"));
  EXPECT_THAT(refusal(struct_array({longs({1})}).sliced(1, 1)), HasSubstr("child is too short"));
  EXPECT_THAT(refusal(fixed_list_array(2, longs({1, 2})).sliced(0, 2)), HasSubstr("too short"));
  EXPECT_THAT(refusal(struct_array({longs({1})}).with_nulls({0})), HasSubstr("whole row is null"));
  EXPECT_THAT(refusal(list_array({0, 3}, longs({1}))), HasSubstr("offsets are out of order"));
  EXPECT_THAT(refusal({"u", 2, {"", buffer_of<std::int32_t>({0, 9, 2}), "ab"}}),
              HasSubstr("offsets are out of order"));
  EXPECT_THAT(refusal(dictionary_array({1}, words({"a"}))), HasSubstr("not in its dictionary"));
  Built views = string_array("vz", {"more than twelve bytes"});
  views.buffers.back() = buffer_of<std::int64_t>({10});
  EXPECT_THAT(refusal(views), HasSubstr("past its buffer"));
}

TEST(Parquet, WithoutADecoderItSaysHowToPack) {
  const TempFolder folder;
  const auto file = folder.write("rows/a.parquet", "PAR1....PAR1");
  for (const std::filesystem::path& path : {file, file.parent_path()}) {
    EXPECT_ERROR(DataError, "hr.pack(hr.open(\"" + path.native() + "\")", open(path));
  }
}

TEST(Parquet, ADecodersBatchesAreCopiedAndReleased) {
  const TempFolder folder;
  folder.write("0.parquet", "PAR1");
  folder.write("1.parquet", "PAR1");
  const Built images = string_array("z", {jpeg_file(0), "", jpeg_file(2)}).with_nulls({1});
  Producer producer(
      {struct_array({images.called("image"), words({"b", "a", "b"}).called("kind")})});
  const auto decode = [&](const ParquetFile&, ArrowArrayStream* out) { *out = producer.stream(); };

  const Dataset data = open_with_parquet(folder.path(), decode);
  const Dataset rows =
      open_with_parquet(folder.path(), decode, {.table = {.task = TableTask::none}},
                        {.columns = {"kind"}, .as_table = true});

  EXPECT_EQ(producer.live, 0);
  producer.batches.clear();
  EXPECT_EQ(data[5].at("features"), pixels_of(2));
  EXPECT_ERROR(DataError, "row 4: the column 'image' is null", data[4]);
  EXPECT_EQ(values_of(data, "targets", parse_pipeline("filter_sources([targets])")),
            "1 | 0 | 1 | 1 | 0 | 1");
  EXPECT_EQ(rows[5].at("texts"), rows[0].at("texts"));
  EXPECT_NE(rows[4].at("texts"), rows[0].at("texts"));
}

TEST(Parquet, AFileThatChangesBetweenPassesIsRefused) {
  const TempFolder folder;
  const auto file = folder.write("0.parquet", "PAR1");
  Producer producer({struct_array({longs({1, 2}).called("x"), words({"a", "b"}).called("y")})});
  const auto decode = [&](const ParquetFile&, ArrowArrayStream* out) {
    *out = producer.stream();
    folder.write("0.parquet", "PAR1 and more");
  };
  EXPECT_ERROR(DataError, "it changed while it was being read", open_with_parquet(file, decode));
}

}  // namespace
}  // namespace headrace::testing
