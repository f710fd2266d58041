#include <fmt/format.h>

#include "tests/support/packs.h"
#include "tests/support/tables.h"

namespace headrace::testing {
namespace {

using CsvTable = TableFixture;

constexpr std::string_view people =
    "age,city,height,sick\n30,Köln,1.8,no\n41,,1.65,yes\n?,Köln,2,no\n";

/// Several blocks long, with cells that span lines or hold quotes. Row r starts on line 2r + 2.
std::string long_table(int rows) {
  std::string text = "row,note,size,label\r\n";
  for (int row = 0; row < rows; ++row) {
    text += fmt::format("{}, \"a \"\"{}\"\",\r\n{:.>90}\",{}\" tall,{}\r\n", row, row % 7, "",
                        row % 5, row % 3);
  }
  return text;
}

TEST_F(CsvTable, NumbersTextsAndTargetsBecomeThreeSources) {
  const Dataset data = table(people);
  EXPECT_EQ(columns_of(data), "numbers: age height; texts: city; classes: no yes");
  EXPECT_EQ(values_of(data, "numbers"), "30 1.8 | 41 1.65 | nan 2");
  EXPECT_EQ(values_of(data, "targets"), "0 | 1 | 0");
  const std::vector<Delivered> rows = load_all(data);
  EXPECT_EQ(rows[0].sources[1], rows[2].sources[1]);
  EXPECT_EQ(rows[1].sources[1].values<std::int64_t>()[0], 0);
  EXPECT_EQ(rows[2].key, "2");
}

TEST_F(CsvTable, TheHeaderIsFoundBelowTitlesOrIsAbsent) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"Sales, 2024\n\nx,y,z\n1,2,3.5\n4,5,6.5", "numbers: x y"},
      {"Sales,,\nx,y,z\n1,2,3.5", "numbers: x y"},
      {"a\nb\nc\nx,y\n1,2.5", "numbers: x"},
      {"|1x3 title\n1,a,2.5\n4,b,3.5", "numbers: c0; texts: c1"},
      {"# x,y\n1,2.5\n", "numbers: x"},
      {",x,x,y,\n0,1,2,3.5,\n", "numbers: c0 x x.1"},
      {"0,1,2\n0.5,7,3.5\n", "numbers: 0 1"},
      {"0,1\n1,2.5\n", "numbers: c0"},
      {"cap,kind\nx,e\nx,p\nb,e\nb,p", "texts: cap; classes: e p"},
      {"x,p\nx,e\nx,p\nb,e\nb,p", "texts: c0; classes: e p"}};
  for (const auto& [text, columns] : cases) EXPECT_EQ(columns_of(table(text)), columns) << text;
  EXPECT_EQ(values_of(table("?,\n1,2.5\n", {.task = TableTask::none}), "numbers"),
            "nan nan | 1 2.5");
  EXPECT_EQ(table("x,y\n1,2.5\nx,y\n3,4.5").size(), 2);
}

TEST_F(CsvTable, AFaultIsNamedWithItsLineAndCause) {
  const std::vector<std::pair<std::string_view, std::string_view>> faults = {
      {"x,y\n1,2\n\n3\n", "line 4: expected 2 cells, as on line 1, got 1"},
      {"x,y\n1,2\n3,4,5\n", "line 3: expected 2 cells"},
      {"1,2\n3,4,5\n6,7,8\n", "line 1: expected 3 cells, as on line 2, got 2"},
      {"x,y\n3,4,5\n6,7,8\n", "line 1: expected 3 cells"},
      {"x,y\n1.5,a\n2o,b\n3,a", "line 3: expected a number in the column 'x'"},
      {"x;y\n1.5;a\n2,5;b\n3.5;a", "line 3: expected a number in the column 'x'"},
      {"x;y\n7;a\n1.250;b", "line 3: '1.250' in the column 'x' could have a fraction or thousands"},
      {"x,2019,2020\n1,2,3\n4,5,6", "line 1: it could be the header, starting with 'x', or a row"},
      {"x,y\n1,cat\n2,Cat\n3,cat", "line 3: the label 'Cat' is 'cat' elsewhere"},
      {"x,y\n1,0\n2,1\n3,one\n4,1", "line 4: expected a number, as most labels are"},
      {"x,y\n1,0.5\n2,1e60", "line 3: the target 1e+60 is too large"},
      {"x,y\n1,\"a\n", "line 2: a quote is never closed"},
      {"x,y\n", "line 1: there are no rows below the header"},
      {"x\n1\n2", "line 1: it has one column"},
      {"\n \n", "it is empty"}};
  for (const auto& fault : faults) {
    EXPECT_ERROR(DataError, fmt::format("table.csv: {}", fault.second), table(fault.first));
  }
  EXPECT_ERROR(UsageError, "unknown column 'sik'; did you mean", table(people, {.target = "sik"}));
  EXPECT_ERROR(UsageError, "decimal_mark", table(people, {.decimal_mark = ';'}));
  EXPECT_ERROR(UsageError, "separator", table(people, {.separator = '"'}));
}

TEST_F(CsvTable, EachOptionSettlesWhatTheFileLeavesOpen) {
  EXPECT_EQ(columns_of(table("x,2019,2020\n1,2,3.5", {.has_header = true})), "numbers: x 2019");
  EXPECT_EQ(columns_of(table("a,,,y\n1,2,3,4.5\n5,6,7,8.5", {.has_header = true})),
            "numbers: a c1 c2");
  EXPECT_EQ(columns_of(table(",,,Sales\na,b,c,y\n1,2,3,4.5", {.has_header = true})),
            "numbers: a b c");
  EXPECT_EQ(table("a,b\nc,d", {.has_header = false}).size(), 2);
  EXPECT_EQ(values_of(table("x;y\n1.250;a", {.decimal_mark = ','}), "numbers"), "1250");
  EXPECT_EQ(values_of(table("x;y\n1.250;a", {.decimal_mark = '.'}), "numbers"), "1.25");
  EXPECT_EQ(values_of(table("x y\n1 a", {.separator = ' '}), "numbers"), "1");
  EXPECT_EQ(values_of(table("x,y\n.5,a\n-,a", {.missing = {"-"}}), "numbers"), "0.5 | nan");
  EXPECT_EQ(columns_of(table(people, {.target = "city", .text_columns = {"age"}})),
            "numbers: height; texts: age sick; classes: Köln");
  EXPECT_EQ(columns_of(table(people, {.task = TableTask::none})),
            "numbers: age height; texts: city sick");
}

TEST_F(CsvTable, WhatASpreadsheetsFormatsAddIsTakenOff) {
  EXPECT_EQ(values_of(table("a;b;c;d;e;y\n(2,5);3-;12,5 %;-$1.200,5;(7 €);k"), "numbers"),
            "-2.5 -3 0.125 -1200.5 -7");
  EXPECT_EQ(columns_of(table("a;b;c;y\n(-2);--3;$;k", {.has_header = true})),
            "texts: a b c; classes: k");
  EXPECT_EQ(load_all(table("a,y\nTRUE,1\nFalse,1")), load_all(table("a,y\ntrue,1\nfalse,1")));
}

TEST_F(CsvTable, AnotherColumnTellsTheDecimalMark) {
  EXPECT_EQ(values_of(table("x;y;z\n1.250;0,5;a"), "numbers"), "1250 0.5");
  EXPECT_EQ(values_of(table("x;y;z\n1.250;0.5;a"), "numbers"), "1.25 0.5");
  EXPECT_EQ(values_of(table("x,y,z\n\"1,250\",\"0,5\",a"), "numbers"), "1.25 0.5");
}

TEST_F(CsvTable, BetweenCommasNoOtherColumnMakesAPointSetOffThousands) {
  const std::string_view text = "lat,ids,y\n45.123,\"1,5\",a";
  EXPECT_ERROR(DataError, "line 2: '45.123' in the column 'lat' could have a fraction",
               table(text));
  EXPECT_EQ(values_of(table(text, {.text_columns = {"ids"}}), "numbers"), "45.123");
  const Dataset told = table(text, {.decimal_mark = ','});
  EXPECT_EQ(values_of(told, "numbers"), "45123 1.5");
  EXPECT_EQ(values_of(table(text, {.layout = table_layout(told)}), "numbers"), "45123 1.5");
}

TEST_F(CsvTable, FewWholeNumbersThatRepeatAreClassesAndOthersQuantities) {
  const std::string_view codes = "x,y\n1,10\n2,1\n3,2.0\n4,2\n5,10\n6,1";
  EXPECT_EQ(columns_of(table(codes)), "numbers: x; classes: 1 2 10");
  EXPECT_EQ(values_of(table(codes), "targets"), "2 | 0 | 1 | 1 | 2 | 0");
  EXPECT_EQ(values_of(table(codes, {.task = TableTask::regression}), "targets"),
            "10 | 1 | 2 | 2 | 10 | 1");
  const std::string_view prices = "x,y\n1,300\n2,100\n3,200";
  EXPECT_EQ(table(prices).schema()["targets"].dtype, DType::float32);
  EXPECT_EQ(values_of(table(prices, {.task = TableTask::classes}), "targets"), "2 | 0 | 1");
  EXPECT_EQ(table("x,Label\n1,300\n2,100\n3,200").schema().classes.size(), 3);
  EXPECT_ERROR(DataError, "line 2: expected a number in the column 'sick'",
               table(people, {.task = TableTask::regression}));
}

TEST_F(CsvTable, ARowWithoutALabelIsABadExample) {
  const Dataset data = table("x,y\n1,a\n\n2,?\n3,b");
  EXPECT_ERROR(DataError, "table.csv: line 4: the label is missing", load_all(data));
  const DataStream stream(data, SequentialScheme{.batch_size = 2}, {.on_error = OnError::skip});
  EXPECT_EQ(run(stream).size(), 2);
  EXPECT_FALSE(table("x,y\n1,\n2,?").schema().contains("targets"));
}

TEST_F(CsvTable, BlocksWorkersAndTheMemoryLimitChangeNoRow) {
  constexpr int rows = 6000;
  const std::string text = long_table(rows);
  const Dataset data = table(text, {.workers = 1});
  ASSERT_EQ(data.size(), rows);
  const std::vector<Delivered> plain = load_all(data);
  for (int row = 0; row < rows; ++row) {
    ASSERT_EQ(plain[row].sources[0].values<double>()[0], row);
    ASSERT_EQ(plain[row].sources[1], plain[row % 35].sources[1]);
    ASSERT_EQ(plain[row].sources[2], scalar(row % 3));
  }
  EXPECT_TRUE(load_all(table(text, {.memory_limit = 1, .workers = 3})) == plain);
}

TEST_F(CsvTable, TypesAndFaultsComeFromTheWholeFile) {
  const std::string text = long_table(3000);
  EXPECT_EQ(table(text + "0,a,b,0.5").schema()["targets"].dtype, DType::float32);
  EXPECT_EQ(columns_of(table(text + "0,a,b,4+", {.task = TableTask::none})),
            "numbers: row; texts: note size label");
  EXPECT_ERROR(DataError, "line 6002: expected a number", table(text + "x,a,b,0"));
  EXPECT_ERROR(DataError, "line 6002: expected 4 cells", table(text + "1,2\n" + text + "1,\""));
}

TEST_F(CsvTable, ALayoutReadsAnotherFileAsTheTrainingFileWasRead) {
  const Dataset train = table("zip,n,y\n1a,1,no\n2b,-,yes\n7,3,no", {.missing = {"-"}});
  const std::vector<Tensor> expected = load_all(train)[2].sources;
  const TableOptions options{.layout = table_layout(subset(train, 0, 1))};
  for (const std::string_view text : {"zip,n,y\n7,3,no", "All of,zip,n,y\nzip,n,y\n7,3,no\n7,3,no",
                                      "Title\nY;extra;N;zip\nNo.;0;3,0;7", "7,3,no"}) {
    const Dataset other = table(text, options);
    EXPECT_EQ(other.schema(), train.schema()) << text;
    EXPECT_EQ(load_all(other).at(0).sources, expected) << text;
  }
  for (const std::string_view text : {"n,zip\n-,7", "7,-", "7,", "zip,n,y\n7,-,?"}) {
    const Dataset other = table(text, options);
    EXPECT_EQ(columns_of(other), "numbers: n; texts: zip") << text;
    EXPECT_EQ(values_of(other, "numbers"), "nan") << text;
  }
  EXPECT_EQ(table("7,3,odd", {.task = TableTask::none, .layout = options.layout}).size(), 1);

  EXPECT_ERROR(DataError, "line 2: unknown label 'odd'", table("7,3,no\n7,3,odd", options));
  EXPECT_ERROR(DataError, "line 1: the header lacks the training data's column 'n'",
               table("zip,m,y\n7,3,no", options));
  EXPECT_ERROR(DataError, "line 1: expected 3 cells", table("7,3,no,4", options));
  EXPECT_ERROR(DataError, "line 2: expected a number", table("zip,n\n7,many", options));
  EXPECT_ERROR(DataError, "the training data was a table", table("1 2:3", options));
  EXPECT_ERROR(DataError, "layout: it is damaged", table(people, {.layout = "{"}));
  EXPECT_ERROR(DataError, "it has version 3", table(people, {.layout = R"({"version":3})"}));
}

TEST_F(CsvTable, ALayoutOfVersionOneIsStillRead) {
  const std::string layout =
      R"({"classes":["b","a"],"columns":[{"is_target":true,"is_text":true,"name":"y"},)"
      R"({"is_text":false,"name":"x"}],"decimal_mark":",","has_header":true,"id_count":0,)"
      R"("missing":["-"],"separator":";","version":1})";
  const Dataset data = table("x;y\n1.250;a\n-;b", {.layout = layout});
  EXPECT_EQ(values_of(data, "numbers"), "1250 | nan");
  EXPECT_EQ(values_of(data, "targets"), "1 | 0");
  EXPECT_EQ(table_layout(data), layout);
}

TEST_F(CsvTable, OnlyTablesWithTheSameColumnsAreConcatenated) {
  EXPECT_ERROR(UsageError, "columns differ", concatenate({table("x,y\n1,a"), table("z,y\n1,a")}));
}

TEST_F(CsvTable, APackKeepsTheColumnsTheLayoutAndTheWords) {
  const Dataset first = table(people);
  const TableOptions options{.layout = table_layout(first)};
  const Dataset both = concatenate({first, table("5,Bonn,1,yes", options)});
  const Dataset pack = packed(both, folder_ / "table.hrp", {.table = options});
  EXPECT_EQ(pack.schema(), both.schema());
  EXPECT_EQ(table_layout(pack), options.layout);
  EXPECT_EQ(values_of(pack, "numbers"), values_of(both, "numbers"));
  EXPECT_EQ(to_string(fit(Vocabulary(), pack)), R"(vocabulary([city], words=[["Köln", Bonn]]))");
  EXPECT_ERROR(UsageError, "fixed when it was packed",
               open(folder_ / "table.hrp", {.table = {.target = "age"}}));
  const TableOptions other{.layout = table_layout(table("x,y\n1,no\n2,yes"))};
  EXPECT_ERROR(DataError, "it lacks the columns", open(folder_ / "table.hrp", {.table = other}));
}

/// The sample stands for the packs that users have made, and must never change.
TEST_F(CsvTable, APackOfVersionTwoIsStillRead) {
  const Dataset sample = open(sample_pack().replace_filename("version-2.hrp"));
  EXPECT_EQ(sample.schema(), table(people).schema());
  EXPECT_EQ(load_all(sample), load_all(table(people)));
  EXPECT_EQ(to_string(fit(Vocabulary(), sample)), R"(vocabulary([city], words=[["Köln"]]))");
}

using Libsvm = TableFixture;

constexpr std::string_view pairs = "# Two classes\n+1 qid:4 1:0.5 7:2 # seen\r\n\n-1\n-1\t3:1e1\n";

TEST_F(Libsvm, IndicesAndValuesBecomeWeightedIds) {
  for (const std::size_t memory_limit : {0, 1}) {
    const Dataset data = table(pairs, {.memory_limit = memory_limit});
    EXPECT_EQ(data.schema()["wide"].id_count, 8);
    EXPECT_EQ(columns_of(data), "classes: -1 1");
    EXPECT_EQ(values_of(data, "wide"), "1 7 |  | 3");
    EXPECT_EQ(values_of(data, "wide_weights"), "0.5 2 |  | 10");
    EXPECT_EQ(values_of(data, "targets"), "1 | 0 | 0");
  }
  EXPECT_EQ(values_of(table("0.5 1:1\n2 1:1"), "targets"), "0.5 | 2");
  EXPECT_EQ(packed(table(pairs), folder_ / "pairs.hrp").schema(), table(pairs).schema());
}

TEST_F(Libsvm, RowsKeepTheirPairsAcrossBlocks) {
  std::string text;
  for (int row = 0; row < 3000; ++row) text += fmt::format("1 {0}:{0} 5:1 #{1:200}\n", row, "");
  EXPECT_EQ(values_of(subset(table(text), 2998, 3000), "wide_weights"), "2998 1 | 2999 1");
}

TEST_F(Libsvm, ALayoutKeepsTheTrainingDatasIdsAndClasses) {
  const TableOptions options{.layout = table_layout(table(pairs))};
  const Dataset other = table("1 2:1 8:1 7:3", options);
  EXPECT_EQ(other.schema(), table(pairs).schema());
  EXPECT_EQ(values_of(other, "wide_weights"), "1 3");
  EXPECT_EQ(values_of(other, "targets"), "1");
  EXPECT_FALSE(table("2:1 3:1", options).schema().contains("targets"));
  EXPECT_ERROR(DataError, "line 1: unknown label '0'", table("0 2:1", options));
}

TEST_F(Libsvm, AFaultIsNamedWithItsLine) {
  EXPECT_ERROR(DataError, "line 2: expected INDEX:VALUE, got '4'", table("1 1:1\n1 3:1 4"));
  EXPECT_ERROR(DataError, "line 2: expected an index", table("1 1:1\n1 -3:1"));
  EXPECT_ERROR(DataError, "line 2: expected an index", table("1 1:1\n1 99999999999:1"));
  EXPECT_ERROR(DataError, "line 2: expected a value", table("1 1:1\n1 3:nan"));
  EXPECT_ERROR(DataError, "line 2: expected one label", table("1 1:1\n1,2 3:1"));
  EXPECT_ERROR(UsageError, "no columns to choose from", table(pairs, {.target = "c0"}));
}

}  // namespace
}  // namespace headrace::testing
