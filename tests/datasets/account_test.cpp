#include <sstream>

#include "tests/support/archives.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using namespace std::string_literals;

class Opening : public ::testing::Test {
 protected:
  /// Listing reads none of these.
  void write(std::initializer_list<std::string> paths) const {
    for (const std::string& path : paths) folder_.write(path, "");
  }

  static std::string text_of(const Dataset& dataset) {
    std::ostringstream text;
    text << account(dataset);
    return text.str();
  }

  static std::vector<std::int64_t> numbers_of(const Dataset& dataset) {
    const Tensor all = labels(dataset);
    return {all.values<std::int64_t>().begin(), all.values<std::int64_t>().end()};
  }

  TempFolder folder_;
};

TEST_F(Opening, TheAccountSaysWhatWasUnderstood) {
  write({"train/cat/1.jpg", "train/cat/1.txt", "train/dog/2.jpg", "val/dog/3.jpg"});
  EXPECT_EQ(text_of(open(folder_.path())),
            "format      image_folder\n"
            "split       train (of train, val)\n"
            "examples    2\n"
            "sources     features: uint8 (3, ?, ?), image\n"
            "            targets: int64 (), label\n"
            "classes     2: cat, dog\n"
            "passed over the file train/cat/1.txt; --format captions or --format yolo reads one "
            "beside each image\n");
}

TEST_F(Opening, PartsDeclarationsAndJoinsKeepTheAccount) {
  write({"train/cat/1.jpg", "train/dog/2.jpg", "val/dog/3.jpg", "notes.txt"});
  const Dataset train = open(folder_.path());
  const Dataset part =
      declare(ignore_orientation(subset(train, {1})), "targets", {.kind = SourceKind::other});
  EXPECT_EQ(account(part).split, "train");
  EXPECT_EQ(account(part).examples, 1);
  EXPECT_EQ(account(part).schema["targets"].kind, SourceKind::other);

  const Account joined =
      account(concatenate({train, open(folder_.path(), {.split = "valid"}), train}));
  EXPECT_EQ(joined.format, "image_folder");
  EXPECT_EQ(joined.split, "train+val");
  EXPECT_THAT(joined.splits, ElementsAre("train", "val"));
  ASSERT_EQ(joined.passed_over.size(), 1);
  EXPECT_EQ(joined.passed_over[0].what, "the file notes.txt");
}

TEST_F(Opening, NamesCannotForgeALineOfTheAccount) {
  write({"a\nformat      pack/1.jpg", "b\x1B[2J/1.jpg", "c\n.txt"});
  const std::string text = text_of(open(folder_.path()));
  EXPECT_EQ(std::ranges::count(text, '\n'), 6);
  EXPECT_EQ(text.find('\x1B'), std::string::npos);
}

TEST_F(Opening, NumbersCountTheClassesUnlessTheirNamesSayOtherwise) {
  const auto list = folder_.write("list.txt", "a.jpg 1\nb.jpg 2\n");
  const Dataset named = open(list, {.classes = {"ant", "bee", "cat"}});
  EXPECT_THAT(numbers_of(named), ElementsAre(1, 2));
  EXPECT_EQ(account(named).first_label, 0);

  const std::vector<std::string> birds = {"001.Gull", "002.Tern", "003.Auk"};
  EXPECT_ERROR(DataError, "would take 0 for '001.Gull'", open(list, {.classes = birds}));
  EXPECT_THAT(numbers_of(open(list, {.classes = birds, .first_label = 1})), ElementsAre(0, 1));
  EXPECT_ERROR(DataError, "line 1: the label 1 is not among the 3 classes from 2",
               open(list, {.classes = birds, .first_label = 2}));
  EXPECT_THAT(open(list, {.first_label = 1}).schema().classes, ElementsAre("1", "2"));
}

TEST_F(Opening, ATaskChangesOnlyTheTargets) {
  const auto shard =
      folder_.write("shard", tar_bytes({{"a.npy", npy_bytes("|u1", "(1,)", "a")},
                                        {"a.hot.npy", npy_bytes("|u1", "(3,)", "\0\1\0"s)},
                                        {"a.size.npy", npy_bytes("|u1", "(2,)", "bc")}}));
  const Example stored = open(shard, {.table = {.target = "hot.npy"}})[0];
  Example changed = open(shard, {.table = {.target = "hot.npy", .task = TableTask::classes}})[0];
  EXPECT_EQ(changed.at("targets"), Tensor(std::vector{1L}, {}));
  changed.at("targets") = stored.at("targets");
  EXPECT_EQ(changed, stored);

  pack(open(shard, {.table = {.target = "hot.npy"}}), folder_ / "pack");
  changed.erase("targets");
  EXPECT_EQ(open(folder_ / "pack", {.table = {.task = TableTask::none}})[0], changed);
}

}  // namespace
}  // namespace headrace::testing
