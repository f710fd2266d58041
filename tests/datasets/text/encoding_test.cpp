#include "datasets/containers/tar_file.h"
#include "datasets/containers/zip_file.h"
#include "datasets/text/text_file.h"
#include "headrace/storage.h"
#include "tests/support/archives.h"
#include "tests/support/tables.h"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

constexpr std::string_view cat_in_cp1251 = "\xEA\xEE\xF8\xEA\xE0";
/// Its second byte is a backslash.
constexpr std::string_view table_in_cp932 = "\x95\x5C";

class Encodings : public TableFixture {
 protected:
  /// The text, and then its encoding.
  std::pair<std::string, std::string> read(std::string_view bytes,
                                           const std::string& encoding = "") const {
    detail::TextFile file(folder_.write("text", bytes), {.encoding = encoding});
    std::string text;
    while (file.read(text)) continue;
    return {text, file.encoding()};
  }

  std::string zip_name(std::string_view bytes, const std::string& encoding = "") const {
    return detail::ZipFile(folder_.write("a.zip", bytes), {.encoding = encoding})
        .entries()
        .at(0)
        .name;
  }
};

TEST_F(Encodings, OneIsNamedForTheWholeFile) {
  EXPECT_EQ(read("a,b\n"), std::pair("a,b\n"s, "ASCII"s));
  EXPECT_EQ(read("1,"s.append(cat_in_cp1251)), std::pair("1,кошка"s, "WINDOWS-1251"s));
  EXPECT_EQ(read("1,\x93\x8C\x8B\x9E\x93\x73\n2,\x82\xB3\x82\xA2\x82\xBD\x82\xDC\n").first,
            "1,東京都\n2,さいたま\n");
}

TEST_F(Encodings, OneLetterOfUtf8IsReadWhereverItLies) {
  for (const std::size_t before : {0, 65'532, 300'000}) {
    for (const char* word : {"café", "µ", "😀", "I’m 😀", "a\u00A0b"}) {
      const std::string text = std::string(before, '\n') + word + "\nend\n";
      EXPECT_TRUE(read(text) == std::pair(text, "UTF-8"s)) << before << word;
    }
  }
  std::string text;
  while (text.size() < 1'300'000) text += "猫と犬\n";
  EXPECT_TRUE(read(text).first == text);
}

TEST_F(Encodings, TheOptionOverrulesWhatIsFound) {
  const auto classes = [&](const std::string& bytes, const std::string& encoding) {
    return open(folder_.write("t.csv", bytes), {.encoding = encoding}).schema().classes.at(0);
  };
  EXPECT_EQ(classes("x,y\n1,"s.append(table_in_cp932), "CP932"), "表");
  const std::string unmarked = "x\0,\0y\0\n\0001\0,\0a\0"s;
  EXPECT_ERROR(DataError, "--encoding UTF-16LE", classes(unmarked, ""));
  EXPECT_EQ(classes(unmarked, "UTF-16LE"), "a");
  EXPECT_ERROR(UsageError, "does not know the encoding 'Klingon'", classes("x,y\n1,a", "Klingon"));
  EXPECT_ERROR(DataError, "what follows 'caf' is not UTF-8", read("caf\xE9 noir", "UTF-8"));
}

TEST_F(Encodings, NamesInArchivesAreConverted) {
  const ArchivedFiles russian = {{std::string(cat_in_cp1251) + "/1.jpg", "x"}};
  EXPECT_EQ(zip_name(zip_bytes(russian)), "кошка/1.jpg");
  EXPECT_EQ(zip_name(zip_bytes({{std::string(table_in_cp932) + "\\1.jpg", "x"}}), "CP932"),
            "表/1.jpg");
  const auto tar = local_storage()->open(folder_.write("a.tar", tar_bytes(russian)));
  std::string found;
  EXPECT_EQ(detail::read_tar_members(*tar, "a.tar", "", &found).at(0).name, "кошка/1.jpg");
  EXPECT_EQ(found, "WINDOWS-1251");
  EXPECT_ERROR(DataError, "is not UTF-8", detail::read_tar_members(*tar, "a.tar", "UTF-8"));
}

TEST_F(Encodings, AZipThatDeclaresUtf8IsBelieved) {
  std::string bytes = zip_bytes({{"🐈/1.jpg", "x"}});
  bytes[bytes.find("PK\1\2") + 9] = 8;
  EXPECT_EQ(zip_name(bytes), "🐈/1.jpg");
  EXPECT_EQ(zip_name(bytes, "CP932"), "🐈/1.jpg");
}

}  // namespace
}  // namespace headrace::testing
