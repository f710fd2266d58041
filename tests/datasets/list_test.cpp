#include <fmt/format.h>

#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/images.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

class List : public ::testing::Test {
 protected:
  List() {
    for (const char* name : {"a.jpg", "b.jpg", "in/c.jpg"}) folder_.write(name, photograph_);
  }

  std::filesystem::path write(std::string_view text) const {
    return folder_.write("list.csv", text);
  }

  /// As in "a.jpg=1:dog b.jpg=0:cat", from what a loader delivers.
  static std::string summary(const Dataset& dataset) {
    std::string text;
    for (const Delivered& example : load_all(dataset)) {
      text += (text.empty() ? "" : " ") + example.key;
      if (example.sources.size() == 1) continue;
      const Tensor& target = example.sources[1];
      if (target.dtype() == DType::float32) {
        text += fmt::format("={}", target.values<float>()[0]);
      } else {
        const std::int64_t label = target.values<std::int64_t>()[0];
        text += fmt::format("={}:{}", label, dataset.schema().classes.at(label));
      }
    }
    return text;
  }

  std::string read(std::string_view text, const OpenOptions& options = {}) const {
    return summary(open(write(text), options));
  }

  TempFolder folder_;
  std::vector<std::uint8_t> photograph_ = encode_jpeg(make_picture(8, 8, 1));
};

TEST_F(List, RowsGiveTheirImagesInOrder) {
  EXPECT_EQ(read("path,label\nb.jpg,dog\nin\\c.jpg,cat\n"), "b.jpg=1:dog in/c.jpg=0:cat");
  EXPECT_EQ(load_all(open(write((folder_ / "a.jpg").native()))).at(0).sources.at(0),
            decode_jpeg(photograph_));
}

TEST_F(List, TheColumnsAreFoundInAnyUsualLayout) {
  for (const std::string_view text : {
           "a.jpg,dog\nb.jpg,cat",
           "dog\ta.jpg\ncat\tb.jpg\n",
           "a.jpg dog\nb.jpg  cat\n",
           ",File Name,breed\n0,a.jpg,dog\n1,b.jpg,cat\n",
           "mask;Class;image;size\nm.png;dog;a.jpg;1,5\nm.png;cat;b.jpg;2,5\n",
           "My pets\n\npath,label,\na.jpg, dog,\n,,\nb.jpg, \"cat\",\n\n",
       }) {
    EXPECT_EQ(read(text), "a.jpg=1:dog b.jpg=0:cat") << text;
  }
  EXPECT_EQ(read("0,1\na.jpg,1\n"), "a.jpg=1:1");
  EXPECT_EQ(read("a.jpg\nb.jpg\n"), "a.jpg b.jpg");
  EXPECT_EQ(read("path,label\na.jpg,\n"), "a.jpg");
}

TEST_F(List, LabelsAreClassNumbersNamesOrQuantities) {
  EXPECT_EQ(read("a.jpg,10\nb.jpg,2.0"), "a.jpg=10:10 b.jpg=2:2");
  EXPECT_EQ(read("a.jpg,1\nb.jpg,-1"), "a.jpg=1:1 b.jpg=0:-1");
  EXPECT_EQ(read("a.jpg;0,25\nb.jpg;-3"), "a.jpg=0.25 b.jpg=-3");
  EXPECT_EQ(read("a.jpg,caf\xC3\xA9\nb.jpg,cafe\xCC\x81"), "a.jpg=0:café b.jpg=0:café");
  EXPECT_EQ(read("a.jpg,1", {.classes = {"cat", "dog"}}), "a.jpg=1:dog");
  EXPECT_EQ(read("a.jpg,7", {.classes = {"3", "7"}}), "a.jpg=1:7");
  EXPECT_EQ(read("a.jpg,NA\nb.jpg,na", {.classes = {"na", "NA"}}), "a.jpg=1:NA b.jpg=0:na");
}

TEST_F(List, ASplitColumnDividesItAndTrainingNumbersTheClasses) {
  const std::string text = "path,split,kind\na.jpg,train,cat\nb.jpg,Train.,dog\nin/c.jpg,val,dog\n";
  EXPECT_EQ(read(text), "a.jpg=0:cat b.jpg=1:dog");
  EXPECT_EQ(read(text, {.split = "valid"}), "in/c.jpg=1:dog");
  EXPECT_ERROR(UsageError, "only train and valid", read(text, {.split = "test"}));
}

TEST_F(List, ImagesMayLieInAFolderBesideIt) {
  EXPECT_EQ(read("c.jpg,0"), "c.jpg=0:0");
  folder_.write("test/c.jpg", "");
  EXPECT_ERROR(DataError, "any of in and test", read("c.jpg,0"));
  EXPECT_ERROR(DataError, "test/c.jpg: the file is empty",
               summary(open(folder_.write("test.csv", "c.jpg,0"))));
  EXPECT_EQ(summary(ImageList(write("c.jpg,0"), {}, {.root = folder_ / "in"})), "c.jpg=0:0");
}

TEST_F(List, OptionsChooseTheColumns) {
  const auto file = write("left,right,age,kind\na.jpg,b.jpg,3,cat\n");
  EXPECT_ERROR(DataError, "line 1: any of 2 columns could hold the labels", open(file));
  EXPECT_EQ(summary(ImageList(file, {}, {.label_column = "kind"})), "a.jpg=0:cat");
  EXPECT_EQ(summary(ImageList(file, {}, {.path_column = "right", .label_column = "age"})),
            "b.jpg=3:3");
  EXPECT_ERROR(UsageError, "unknown column 'kin'", ImageList(file, {}, {.label_column = "kin"}));
  EXPECT_EQ(summary(ImageList(write("a.jpg,3,cat"), {}, {.label_column = "c2"})), "a.jpg=0:cat");
}

TEST_F(List, ASeparatorThatIsGivenIsTheOnlyOneTried) {
  const OpenOptions options{.table = {.separator = ':'}};
  EXPECT_EQ(read("a.jpg:dog\nb.jpg:cat", options), "a.jpg=1:dog b.jpg=0:cat");
  EXPECT_EQ(open(write("x:y\n1:a,\"b\n2:c\n3:c"), options).size(), 3);
}

TEST_F(List, AFaultIsNamedWithItsLine) {
  const std::vector<std::pair<std::string_view, std::string_view>> faults = {
      {"a.jpg,cat\n\nb.jpg", "line 3: expected 2 cells"},
      {"a.jpg,cat\nb.jpg,dog,3", "line 2: expected 2 cells"},
      {"a.jpg,cat\nb,dog", "line 2: expected an image's path, got 'b'"},
      {"a,cat\nb.jpg,cat", "line 1: expected an image's path, got 'a'"},
      {"path,label\na,cat\nb.jpg,dog", "line 2: it is no row of data"},
      {"a.jpg,cat\nb.jpg,?", "line 2: the label is missing"},
      {"a.jpg,cat\na.jpg,Cat\nb.jpg,cat", "line 2: the label 'Cat' is 'cat' elsewhere"},
      {"a.jpg,0\nb.jpg,about 1\na.jpg,1", "line 2: expected a number"},
      {"a.jpg,.5\na.jpg,1\na.jpg,2\nb.jpg,x\nb.jpg,x", "line 4: expected a number"},
      {"a.jpg;2\nb.jpg;1.200", "line 2: '1.200' could have a fraction or thousands"},
      {"a.jpg,0\nb.jpg,#DIV/0!", "line 2: the label is missing"},
      {"a.jpg,cat\nb.jpg,\x1B[1mcat", "line 2: expected one class number or name"},
      {"path,split\na.jpg,train\nb.jpg,trian", "line 3: no other row has the split 'trian'"},
      {"a.jpg,cat\nb.jpg,\"dog\n", "line 2: a quote is never closed"},
      {"", "it is empty"}};
  for (const auto& fault : faults) {
    EXPECT_ERROR(DataError, fmt::format("list.csv: {}", fault.second), read(fault.first));
  }
  EXPECT_ERROR(DataError, "line 1: unknown class 'cow'", read("a.jpg,cow", {.classes = {"cat"}}));
  EXPECT_ERROR(DataError, "the table lists no images", ImageList(write("id,label\n17,cat")));
  EXPECT_ERROR(IoError, "gone.jpg: cannot open", read("a.jpg\ngone.jpg"));
}

}  // namespace
}  // namespace headrace::testing
