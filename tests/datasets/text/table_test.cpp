#include <zlib.h>

#include "datasets/text/table_reader.h"
#include "headrace/random.h"
#include "src/base/text/cells.h"
#include "src/stream/table/layout.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace headrace::testing {
namespace {

using detail::TableReader;
using detail::TableRow;
using Cells = std::vector<std::vector<std::string>>;

class Table : public ::testing::Test {
 protected:
  Cells read(std::string_view text) const {
    TableReader table(folder_.write("table", text));
    Cells cells;
    for (TableRow row; table.read(row);) cells.push_back(row.cells);
    return cells;
  }

  static std::string utf16(std::u16string_view text, bool is_big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
      bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
      bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
    }
    return bytes;
  }

  TempFolder folder_;
};

TEST_F(Table, EveryEncodingSeparatorAndLineEndGivesTheSameCells) {
  const Cells expected = {{"name", "price"}, {"café", "3 €"}};
  for (const std::string& text : std::vector<std::string>{
           "name,price\ncafé,3 €", "\xEF\xBB\xBFname;price\r\ncafé;3 €\r\n",
           "name\tprice\rcafé\t3 €\r", "\n\"name\" | price \n |\n café|\"3 €\"\n\n",
           "name,price\ncaf\xE9,3 \x80\n", utf16(u"\uFEFFname,price\r\ncafé,3 €", false),
           utf16(u"\uFEFFname,price\ncafé,3 €", true)}) {
    EXPECT_EQ(read(text), expected) << text;
  }
  gzFile file = gzopen((folder_ / "gzipped").c_str(), "wb");
  gzputs(file, "name,price\ncafé,3 €\n");
  gzclose(file);
  const std::vector<std::uint8_t> gzipped = read_file(folder_ / "gzipped");
  EXPECT_EQ(read(std::string(gzipped.begin(), gzipped.end())), expected);
}

TEST_F(Table, QuotedCellsSurviveAcrossThePiecesOfALongFile) {
  const std::vector<std::pair<std::string, std::u16string>> parts = {
      {"x", u"x"}, {",", u","}, {"\"", u"\"\""}, {"\r\n", u"\r\n"}, {" ", u" "}, {"🐈", u"🐈"}};
  Random random(1, "table", {});
  Cells expected(6000);
  std::u16string text = u"\uFEFF";
  for (std::vector<std::string>& row : expected) {
    for (const std::u16string_view end : {u"\",", u"\"\r\n"}) {
      text += u'"';
      std::string& cell = row.emplace_back();
      for (int count = 0; count < 6; ++count) {
        const auto& part = parts[random.integer(0, std::ssize(parts) - 1)];
        cell += part.first;
        text += part.second;
      }
      text += end;
    }
  }
  EXPECT_TRUE(read(utf16(text, false)) == expected);
}

TEST_F(Table, AFaultGivesItsLineCountingThoseWithinQuotes) {
  using namespace std::string_literals;
  EXPECT_ERROR(DataError, "table: line 4: a quote is never", read("a,\"b\r\nc\"\n\nd,\"e\n"));
  EXPECT_ERROR(DataError, "line 2: a quote is never", read("a,b\nc,\"d\ne,\"f\"\n"));
  EXPECT_ERROR(DataError, "line 2: it has a NUL byte", read("first,second\nthird,\0fourth\n"s));
  EXPECT_ERROR(DataError, "what follows 'a,b' is not UTF-16",
               read(utf16(u"\uFEFFa,b", false) + 'c'));
  EXPECT_ERROR(DataError, "line 1: a row may have up to 16 MiB",
               read('"' + std::string(std::size_t{33} << 20, 'x')));
}

TEST_F(Table, ANumberMayBeWrittenInAnyUsualWay) {
  for (const std::string_view cell :
       {"-1234.5", "-1,234.5", "−1\u00A0234.5", "-1'234.5", "-１２３４．５", "-1.2345E3"}) {
    EXPECT_EQ(detail::parse_cell_number(cell), -1234.5) << cell;
  }
  EXPECT_EQ(detail::parse_cell_number("+1.234.567,5", ','), 1234567.5);
  for (const std::string_view cell : {"1,23", "0,123", "1234,567", "1 2", "inf", "3 kg", "-", ""}) {
    EXPECT_EQ(detail::parse_cell_number(cell), std::nullopt) << cell;
  }
}

TEST_F(Table, TheQuickReadingOfANumberEqualsThePlainOne) {
  constexpr std::string_view letters = "00112233456789..,,-+e '";
  Random random(1, "numbers", {});
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string cell;
    const std::int64_t choices = trial % 2 == 0 ? std::ssize(letters) : 15;
    for (auto count = random.integer(0, trial % 4 == 1 ? 19 : 8); count > 0; --count) {
      cell += letters[random.integer(0, choices - 1)];
    }
    // Only the quick reading takes off an accountant's minus.
    const bool is_formatted =
        cell.ends_with('-') || cell.starts_with("- ") ||
        (cell.starts_with('-') && (cell.ends_with(' ') || cell.starts_with("-+")));
    if (is_formatted) continue;
    for (const char mark : {'.', ','}) {
      const double quick = detail::read_number(cell).by(mark);
      ASSERT_EQ(std::isnan(quick) ? std::nullopt : std::optional(quick),
                detail::parse_cell_number(cell, mark))
          << cell << " by " << mark;
    }
  }
}

TEST_F(Table, AColumnTellsItsDecimalMarkOrIsAmbiguous) {
  const auto first = [](const std::vector<std::string>& cells, char separator) {
    const detail::NumberColumn column = detail::parse_number_column(cells, separator);
    return column.ambiguous ? std::nullopt : column.values[0];
  };
  EXPECT_EQ(first({"1,250", "0,5"}, ';'), 1.25);
  EXPECT_EQ(first({"1,250", "0.5"}, ';'), 1250);
  EXPECT_EQ(first({"1.250", "0,5"}, '\t'), 1250);
  EXPECT_EQ(first({"1.250", "7"}, ','), 1.25);
  EXPECT_EQ(first({"1.250", "7"}, ';'), std::nullopt);
  EXPECT_EQ(first({"1,250", "7"}, ','), std::nullopt);
}

TEST_F(Table, TheAdultFilesAreReadAsTheyAre) {
  SKIP_WITHOUT_REAL_DATA();
  TableReader table(real_data() / "adult/adult.test");
  const auto heading = table.read_heading(
      [](const TableRow& row) { return detail::parse_cell_number(row.cells[0]).has_value(); });
  ASSERT_TRUE(heading);
  EXPECT_EQ(heading->column_name(14), "c14");
  EXPECT_EQ(heading->first_row.cells.at(14), "<=50K.");
  std::size_t rows = 1;
  for (TableRow row; table.read(row);) ++rows;
  EXPECT_EQ(rows, 16'281);
}

TEST(TableLayout, ANumberThatIsNotWholeIsRefused) {
  const std::string layout = detail::layout_text({.id_count = 77});
  EXPECT_EQ(detail::parse_layout(layout).id_count, 77);
  for (const char* number : {"3e38", "1.5", "-1", "9223372036854775808"}) {
    const std::string changed = std::string(layout).replace(layout.find("77"), 2, number);
    EXPECT_ERROR(DataError, "its id_count is no whole number", detail::parse_layout(changed));
  }
  EXPECT_ERROR(DataError, "its version is no", detail::parse_layout(R"({"version":1.5})"));
}

TEST(TableLayout, NeedsAColumnBesideItsTarget) {
  detail::TableLayout layout;
  layout.columns = {{"answer", true}};
  layout.target = 0;
  EXPECT_ERROR(DataError, "no column but its target", detail::parse_layout(layout_text(layout)));
}

}  // namespace
}  // namespace headrace::testing
