// Tables that could be misread: each gives the right examples, or a question whose answers work.

#include <chrono>

#include <fmt/format.h>

#include "src/base/core/access.h"
#include "src/base/text/dates.h"
#include "src/stream/reader.h"
#include "tests/support/packs.h"
#include "tests/support/tables.h"

namespace headrace::testing {
namespace {

class TableQuestions : public TableFixture {
 protected:
  static Account understood(const Dataset& data) { return detail::Access::impl(data)->account(); }

  static std::string passed_over(const Dataset& data) {
    std::string text;
    for (const PassedOver& each : understood(data).passed_over) text += each.what + ';';
    return text;
  }

  /// `row` may have {0} for its number, and {1} for a 0 or a 1.
  static std::string rows(int count, std::string_view row) {
    std::string text;
    for (int number = 0; number < count; ++number) {
      text += fmt::format(fmt::runtime(row), number, number % 2) + '\n';
    }
    return text;
  }

  /// The first column of text, with each key as a letter in order of arrival, and "-" for none.
  static std::string words_of(const Dataset& data) {
    std::vector<std::int64_t> keys = {0};
    std::string letters;
    for (const Delivered& row : load_all(data)) {
      const std::int64_t key =
          row.sources[data.schema().contains("numbers") ? 1 : 0].values<std::int64_t>()[0];
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
      letters += "-abcdefghij"[std::ranges::find(keys, key) - keys.begin()];
    }
    return letters;
  }
};

TEST_F(TableQuestions, AColumnCalledLabelIsTheTargetWhereverItStands) {
  const std::vector<std::pair<std::string, std::string>> targets = {
      {"label,a,b", "label"}, {"a,Target,b", "Target"}, {"class,Labels,b", "Labels"},
      {"a,b,class", "class"}, {"x,y,price", "price"},   {"a,b,c", "c"}};
  for (const auto& [header, target] : targets) {
    EXPECT_EQ(understood(table(header + "\n1,5,2")).target, target);
  }
  const Dataset data = table("label,a,b\n1,7,8\n0,9,3");
  EXPECT_EQ(values_of(data, "targets"), "1 | 0");
  EXPECT_EQ(values_of(data, "numbers"), "7 8 | 9 3");
}

TEST_F(TableQuestions, TwoLikelyTargetsAreAQuestion) {
  for (const std::string header : {"label,target,b", "label,b,class", "class,a,b", "y,a,b"}) {
    EXPECT_ERROR(DataError, "say which with target (--target)", table(header + "\n1,5,2"));
    EXPECT_EQ(understood(table(header + "\n1,5,2", {.target = "b"})).target, "b");
  }
}

TEST_F(TableQuestions, EveryErrorAboutTheTargetNamesItsColumnAndTheFlag) {
  const std::string note = "(the target is the column 'port', which --target chooses";
  for (const std::string cells : {"1,S\n2,", "1,cat\n2,Cat", "1,0\n2,1\n3,one", "1,0.5\n2,1e60",
                                  "1,0.5\n2,1.5\n3,x", "1,$1.5\n2,€1.5\n3,€2.5", "1,\"1,250\""}) {
    EXPECT_ERROR(DataError, note, load_all(table("a,port\n" + cells)));
  }
  const TableOptions known{.layout = table_layout(table("a,port\n1,S\n2,C"))};
  EXPECT_ERROR(DataError, note, table("a,port\n1,Q", known));
  EXPECT_ERROR(UsageError, "--target: unknown column", table("a,b\n1,2", {.target = "c"}));
  EXPECT_EQ(passed_over(table("a,port\n1,\n2,")), "the target 'port', which is empty;");
}

TEST_F(TableQuestions, FreeTextBecomesClassesOnlyOnRequest) {
  const std::string text = "stars,review\n" + rows(30, "{1},it took {0} days");
  EXPECT_ERROR(DataError, "too many different labels", table(text));
  EXPECT_EQ(table(text, {.task = TableTask::classes}).schema().classes.size(), 30);
  EXPECT_EQ(columns_of(table(text, {.target = "stars"})), "texts: review; classes: 0 1");
}

TEST_F(TableQuestions, CodesThatDifferStayApart) {
  EXPECT_EQ(columns_of(table("x,y\n1,007\n2,7\n3,07")), "numbers: x; classes: 007 07 7");
  EXPECT_EQ(words_of(table("zip,y\n007,a\n7,b\n007,a")), "aba");
  EXPECT_EQ(values_of(table("month,y\n01,a\n12,b"), "numbers"), "1 | 12");
  for (const std::string text : {"x,y\n1,1.1\n2,1.10", "x,y\n1,20\n2,2E1"}) {
    EXPECT_ERROR(DataError, "keep them apart with --text-column",
                 table(text, {.task = TableTask::classes}));
    EXPECT_EQ(values_of(table(text, {.text_columns = {"y"}}), "targets"), "0 | 1");
  }
  EXPECT_EQ(table("x,y\n1,mS\n2,MS", {.text_columns = {"y"}}).schema().classes.size(), 2);
}

TEST_F(TableQuestions, IdsOfNineteenDigitsStayDistinct) {
  const Dataset data = table("user,y\n" + rows(4, "100000000000000000{0},200000000000000000{1}"));
  EXPECT_EQ(words_of(data), "abcd");
  EXPECT_EQ(values_of(data, "targets"), "0 | 1 | 0 | 1");
  EXPECT_ERROR(DataError, "unknown label",
               table("user,y\n1,2000000000000000002",
                     {.layout = table_layout(table("user,y\n1,2000000000000000001\n2,5"))}));
}

TEST_F(TableQuestions, OneNegativeLabelRenumbersNoOther) {
  for (const std::string text :
       {"x,y\n5,0\n6,-1\n7,1\n8,0\n9,1\n4,0", "0 1:1\n\n-1 1:1\n1 1:1\n0 1:1\n1 1:1\n0 1:1"}) {
    EXPECT_ERROR(DataError, "line 3: the label -1 could be a class, or stand for none",
                 table(text));
    const Dataset kept = table(text, {.task = TableTask::classes});
    EXPECT_EQ(values_of(kept, "targets"), "0 | 2 | 1 | 0 | 1 | 0");
    EXPECT_EQ(kept.schema().classes.back(), "-1");
    const Dataset skipped = table(text, {.missing = {"-1"}});
    EXPECT_EQ(values_of(subset(skipped, 2, 4), "targets"), "1 | 0");
    EXPECT_ERROR(DataError, "line 3: the label is missing",
                 load_all(table(text, {.layout = table_layout(skipped)})));
  }
  EXPECT_EQ(values_of(table("x,y\n5,+1\n6,-1"), "targets"), "1 | 0");
}

TEST_F(TableQuestions, NoRowVanishesBetweenStrayQuotes) {
  const std::string text = "remark\tlabel\nplain\t0\n\"so it begins\t0\nmore\t1\n27\"\t1\n";
  EXPECT_ERROR(DataError, "line 3: a quote opens here", table(text));
  const Dataset plain = table(text, {.has_quotes = false});
  EXPECT_EQ(values_of(plain, "targets"), "0 | 0 | 1 | 1");
  EXPECT_EQ(table(text, {.layout = table_layout(plain)}).size(), 4);
  EXPECT_EQ(table(text, {.has_quotes = true}).size(), 2);
  EXPECT_EQ(table(text + "\"two\nlines\"\t0").size(), 3);
  EXPECT_ERROR(DataError, "--quotes no", table("remark\tlabel\n\"open\t0\nmore\t1"));
  const std::string long_text = "remark\tlabel\n\"open\t0\n" + rows(20'000, "remark {0}\t{1}");
  EXPECT_EQ(table(long_text, {.has_quotes = false}).size(), 20'001);
}

TEST_F(TableQuestions, NoRowVanishesAboveOrBelowAHeaderOfAnotherLength) {
  for (const std::optional<bool> has_header : {std::optional<bool>(), std::optional(true)}) {
    for (const std::string header : {"a,b\n", "a,b,c,d\n", "a,b,c,d\n1,2,3,4\n"}) {
      for (const char* row : {"p{0},q{0},r{0}", "{0}.5,7,k{1}"}) {
        EXPECT_ERROR(DataError, "line 1: expected 3 cells",
                     table(header + rows(6, row), {.has_header = has_header}));
      }
    }
  }
  const std::string two = "a,b\n" + rows(3, "{0},{1}") + "a,b,c\n" + rows(9, "{0},5,{1}");
  EXPECT_ERROR(DataError, "line 5: it looks like the header, but the lines above", table(two));
  EXPECT_EQ(passed_over(table(two, {.has_header = true})),
            "what is above line 5, starting with 'a';");
}

TEST_F(TableQuestions, AHeaderOfNumbersIsNoExample) {
  const std::vector<std::pair<std::string, const char*>> tables = {
      {"400,410,420,class\n", "0.{0},0.5,0.{1},k{1}"},
      {"400.2,407,431\n", "0.{0},0.5,{1}"},
      {"land,2019,2020,2021\n", "l{0},1{0}00,2{0}00,2{1}00"},
      {"2019,kind\n", "20{0}0,k{1}"},
      {"question,answer\n", "q{0},a{0}"}};
  for (const auto& [header, row] : tables) {
    const std::string text = header + rows(8, row);
    EXPECT_ERROR(DataError, "line 1: it could be the header", table(text));
    EXPECT_EQ(table(text, {.task = TableTask::none, .has_header = true}).size(), 8);
    EXPECT_EQ(table(text, {.has_header = false}).size(), 9) << header;
  }
  EXPECT_EQ(table("3,e\u0301\n" + rows(8, "{0},\u00E9")).size(), 9);
  EXPECT_EQ(table(rows(8, "{0}.0,{0}.1,{0}.2")).size(), 8);
  EXPECT_EQ(table(rows(8, "2024-01-1{0},{0}.5,k{1}")).size(), 8);
}

TEST_F(TableQuestions, ARowOfTotalsIsNoExample) {
  const std::string text = "name,rooms,price\n" + rows(10, "h{0},{0},1{0}.5");
  const Dataset data = table(text + "Total,45,150\n\n");
  EXPECT_EQ(load_all(data), load_all(table(text)));
  EXPECT_EQ(passed_over(data), "line 12, a row of totals;");
  EXPECT_EQ(table(text + "Total,45,150", {.skip_totals = false}).size(), 11);
  for (const std::string last : {"Yhteensä,45,150", ",,150", "TOTAL:,4,15"}) {
    EXPECT_ERROR(DataError, "line 12: the last row could be totals", table(text + last));
    EXPECT_EQ(table(text + last, {.skip_totals = true}).size(), 10);
  }
  EXPECT_EQ(table(text, {.skip_totals = true}).size(), 10);
  EXPECT_EQ(table("id,price\n" + rows(10, "{0},1{0}.5") + "Sum,150").size(), 10);
}

TEST_F(TableQuestions, NaIsAWordWhereTheFileOrAnOptionSaysSo) {
  EXPECT_EQ(words_of(table("land,y\nNA,1\nZA,0")), "-a");
  EXPECT_EQ(words_of(table("land,y\n\"NA\",1\nZA,0")), "ab");
  EXPECT_EQ(words_of(table("land,y\nNA,1\nZA,0", {.text_columns = {"land"}})), "ab");
  EXPECT_EQ(words_of(table("land,y\nNA,1\n?,0\n,1", {.usual_missing = false})), "ab-");
  const std::string blanks = "land,y\nNA,1\nZA,0\n,1";
  EXPECT_EQ(words_of(table(blanks)), "ab-");
  EXPECT_EQ(words_of(table(blanks, {.usual_missing = true})), "-a-");
  EXPECT_EQ(words_of(table(blanks, {.missing = {"NA"}})), "-a-");
  EXPECT_EQ(words_of(table("land,y\nNA,1", {.layout = table_layout(table(blanks))})), "a");
  EXPECT_EQ(values_of(table("x,y\n\"NA\",1\n\"2\",0"), "numbers"), "nan | 2");

  EXPECT_EQ(columns_of(table("x,y\n1,\"NA\"\n2,\"EU\"")), "numbers: x; classes: EU NA");
  EXPECT_ERROR(DataError, "--usual-missing no makes NA a label",
               load_all(table("x,y\n1,NA\n2,EU")));
  EXPECT_EQ(values_of(table("x,y\n1,NA\n2,EU", {.usual_missing = false}), "targets"), "1 | 0");
}

TEST_F(TableQuestions, CurrenciesAreNotMixed) {
  const std::string text = "price,y\n$5,a\n5 €,b\n7,a";
  EXPECT_ERROR(DataError, "the column 'price' mixes the currencies $ and €", table(text));
  EXPECT_EQ(words_of(table(text, {.text_columns = {"price"}})), "abc");
  const TableOptions dollars{.layout = table_layout(table("price,y\n$5,a\n6,b"))};
  EXPECT_EQ(values_of(table("price,y\n8,a", dollars), "numbers"), "8");
  EXPECT_ERROR(DataError, "with the training data's", table("price,y\n¥8,a", dollars));
}

TEST_F(TableQuestions, NoBreakSpacesAreSpaces) {
  const Dataset data =
      table("n,the\u00A0city,y\n1,New York,a b\n2,New\u00A0York\u00A0,a\u202Fb\n3,\u00A0,c");
  EXPECT_EQ(columns_of(data), "numbers: n; texts: the city; classes: a b c");
  EXPECT_EQ(words_of(data), "aa-");
}

TEST_F(TableQuestions, DatesAreDaysHoweverTheyAreWritten) {
  for (const char* cell :
       {"2024-01-31", "2024/1/31", "31.01.2024", "31/01/2024", "1/31/24", "31-Jan-24",
        "31 January 2024", "\"Jan 31, 2024\"", "2024-01-31 00:00:00", "1/31/2024 12:00 AM",
        "2024-01-31T01:30:00.000+01:30"}) {
    EXPECT_EQ(values_of(table(fmt::format("day,y\n{},a\n,b", cell)), "numbers"), "19753 | nan")
        << cell;
  }
  EXPECT_EQ(values_of(table("day,y\n1970-01-02T06:00Z,a\n1/1/1970 6:00:00 PM,a"), "numbers"),
            "1.25 | 0.75");
  for (const char* cell : {"2023-02-29", "2024-01-45", "1.2.24", "555-12-1234", "2024-01-31 x"}) {
    EXPECT_EQ(columns_of(table(fmt::format("day,n,y\n{},1,0.5", cell))), "numbers: n; texts: day")
        << cell;
  }
  EXPECT_ERROR(DataError, "line 32: expected a date in the column 'day', got 'soon'",
               table("day,y\n" + rows(30, "2024-01-1{1},a") + "soon,a"));
}

TEST_F(TableQuestions, EveryDayOfFourYearsIsReadBack) {
  for (int days = 10'500; days < 12'000; ++days) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    const auto read = [&](std::string_view form) {
      return detail::read_date(fmt::format(fmt::runtime(form), static_cast<int>(date.year()),
                                           static_cast<unsigned>(date.month()),
                                           static_cast<unsigned>(date.day())));
    };
    ASSERT_EQ(read("{0}-{1:02}-{2:02}").month_first, days);
    ASSERT_EQ(read("{1}/{2}/{0}").month_first, days);
    ASSERT_EQ(read("{2}/{1}/{0}").day_first, days);
  }
}

TEST_F(TableQuestions, TheOrderOfDayAndMonthIsShownOrAsked) {
  const std::string text = "day,y\n01/02/1970,a\n";
  EXPECT_ERROR(DataError,
               "line 2: '01/02/1970' in the column 'day' could have the day or the month",
               table(text));
  EXPECT_EQ(values_of(table(text, {.day_first = true}), "numbers"), "31");
  EXPECT_EQ(values_of(table(text, {.day_first = false}), "numbers"), "1");
  const Dataset shown = table(text + "13/01/1970,a");
  EXPECT_EQ(values_of(shown, "numbers"), "31 | 12");
  const TableOptions known{.layout = table_layout(shown)};
  EXPECT_EQ(values_of(table(text, known), "numbers"), "31");
  EXPECT_EQ(values_of(table(text + "01/13/1970,a", known), "numbers"), "1 | 12");
  EXPECT_ERROR(DataError, "the other way round", table(text + "13/01/1970,a\n01/13/1970,a"));
}

TEST_F(TableQuestions, JsonIsRefusedAsJson) {
  for (const char* text :
       {"{\"a\": 1, \"b\": 2}\n{\"a\": 3, \"b\": 4}", "[1, 2]\n[3, 4]", "[\n {\n  \"a\": 1,\n"}) {
    EXPECT_ERROR(DataError, "it is JSON", table(text));
    EXPECT_ERROR(DataError, "it is JSON", open(folder_.write("rows.jsonl", text)));
  }
  EXPECT_EQ(columns_of(table("[a],[b]\n1,2.5")), "numbers: [a]");
  EXPECT_EQ(table("{\"a\": 1}\t1\n{\"a\": 1}\t0", {.separator = '\t'}).size(), 2);
}

TEST_F(TableQuestions, TheAccountNamesWhatWasNotRead) {
  const Dataset train = table("a,y\n1,no\n2,yes");
  EXPECT_EQ(understood(train).format, "table");
  EXPECT_EQ(passed_over(train), "");
  EXPECT_EQ(passed_over(table("A,b,c,y\n1,2,3,no", {.layout = table_layout(train)})),
            "2 columns that the training data lacks: 'b', 'c';");
  const Dataset sparse = table("1 qid:1 2:1 9:1", {.layout = table_layout(table("1 2:1\n0 1:1"))});
  EXPECT_EQ(understood(sparse).format, "libsvm");
  EXPECT_EQ(passed_over(sparse),
            "each line's qid;1 of 2 pairs, whose indices are past the training data's;");
}

TEST_F(TableQuestions, AColumnOfUnknownWordsIsRefusedForAModel) {
  const Dataset train = table("town,y\n" + rows(30, "town {1},{1}"));
  const Pipeline fitted = fit(Vocabulary(), train);
  TableOptions options{.layout = table_layout(train)};
  const std::string others = "town,y\n" + rows(30, "TOWN-{1},{1}");
  const std::string message = "knows the words of only 0 of 30 cells in the column 'town'";
  EXPECT_ERROR(DataError, message, values_of(table(others, options), "categories", fitted));
  packed(table(others), folder_ / "t.hrp", {.table = options});
  EXPECT_ERROR(DataError, message,
               values_of(open(folder_ / "t.hrp", {.table = options}), "categories", fitted));
  EXPECT_EQ(values_of(table("town,y\nnew,1", options), "categories", fitted), "1");
  EXPECT_TRUE(
      values_of(table(others + rows(9, "town 0,0"), options), "categories", fitted).ends_with("2"));
  options.allow_unknown_words = true;
  EXPECT_EQ(values_of(subset(table(others, options), 0, 25), "categories", fitted).find('2'),
            std::string::npos);
}

TEST_F(TableQuestions, ALayoutOfVersionOneReadsCellsAsItDid) {
  const std::string layout =
      R"({"classes":["-1","0","1e+18"],"columns":[{"is_text":true,"name":"t"},)"
      R"({"is_text":false,"name":"label"},{"is_target":true,"is_text":false,"name":"y"}],)"
      R"("decimal_mark":"","has_header":true,"id_count":0,"missing":[],"separator":",","version":1})";
  const Dataset data = table(
      "t,label,y\n2024-01-01,$1,-1\n\"NA\",€2,0\na "
      "b,007,0\na\u00A0b,7,1000000000000000001\nTotal,1,0",
      {.layout = layout});
  EXPECT_EQ(words_of(data), "a-bcd");
  EXPECT_EQ(values_of(data, "numbers"), "1 | 2 | 7 | 7 | 1");
  EXPECT_EQ(values_of(data, "targets"), "0 | 1 | 1 | 2 | 1");
  EXPECT_EQ(table_layout(data), layout);
}

/// The sample stands for the layouts in users' models, and must never change.
TEST_F(TableQuestions, ALayoutOfVersionTwoIsStillRead) {
  const auto bytes = read_file(sample_pack().replace_filename("table-layout-version-2.json"));
  const std::string layout(bytes.begin(), bytes.end() - 1);
  const Dataset data = table("day,price,land,region\n01/02/1970,$5,NA,NA", {.layout = layout});
  EXPECT_EQ(values_of(data, "numbers"), "31 5");
  EXPECT_EQ(words_of(data), "a");
  EXPECT_EQ(values_of(data, "targets"), "1");
  EXPECT_EQ(table_layout(data), layout);
}

}  // namespace
}  // namespace headrace::testing
