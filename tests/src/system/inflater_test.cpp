#include "src/system/files/inflater.h"

#include <zlib.h>

#include "headrace/literals.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/memory_storage.h"

namespace headrace::testing {
namespace {

class Inflating : public ::testing::Test {
 protected:
  /// Without compression, so that its length follows the text's.
  std::string gzipped(const std::string& text) const {
    gzFile file = gzopen((folder_ / "file.gz").c_str(), "wb0");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    const std::vector<std::uint8_t> bytes = read_file(folder_ / "file.gz");
    return {bytes.begin(), bytes.end()};
  }

  std::string read_all(const std::string& stored) {
    storage_.put("mem://file", stored);
    detail::Inflater file(storage_.open("mem://file"), "file");
    std::string text;
    std::string piece(50'000, '\0');
    while (const std::size_t count = file.read(std::as_writable_bytes(std::span(piece)))) {
      text.append(piece, 0, count);
    }
    return text;
  }

  TempFolder folder_;
  MemoryStorage storage_;
};

TEST_F(Inflating, GivesAPlainFileAsItIsInEverLargerReads) {
  for (const std::string text : {"", "\x1F", "text"}) EXPECT_EQ(read_all(text), text);
  storage_.take_requests();
  const std::string large(12_MiB, 'x');
  EXPECT_TRUE(read_all(large) == large);
  EXPECT_EQ(storage_.take_requests().size(), 1 + 5);
}

TEST_F(Inflating, ReadsJoinedFilesWhereverAReadEnds) {
  for (std::size_t length = 64_KiB - 40; length < 64_KiB; ++length) {
    const std::string first(length, 'a');
    ASSERT_TRUE(read_all(gzipped(first) + gzipped("b") + std::string(9, '\0')) == first + "b");
  }
}

TEST_F(Inflating, RefusesWhatIsCutOffOrDamaged) {
  std::string stored = gzipped("some text");
  for (std::size_t length = 2; length < stored.size(); ++length) {
    EXPECT_ERROR(DataError, "file: the gzip data is cut off", read_all(stored.substr(0, length)));
  }
  stored[stored.find("text")] = 'n';
  EXPECT_ERROR(DataError, "file: the gzip data is damaged", read_all(stored));
}

}  // namespace
}  // namespace headrace::testing
