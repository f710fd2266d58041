#include <algorithm>
#include <map>
#include <set>

#include <sys/stat.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Each example's class name by its key; "-" where the data has no labels.
using Labels = std::map<std::string, std::string>;

class Folder : public ::testing::Test {
 protected:
  void write(std::initializer_list<std::string> paths) const {
    for (const std::string& path : paths) folder_.write(path, jpeg_);
  }

  static Labels labels_in(const Dataset& dataset) {
    Labels labels;
    for (const auto& [key, sources] : load_all(dataset)) {
      const bool labelled = sources.size() == 2;
      labels[key] =
          labelled ? dataset.schema().classes.at(sources[1].values<std::int64_t>()[0]) : "-";
    }
    return labels;
  }

  Labels labels(const OpenOptions& options = {}) const {
    return labels_in(open(folder_.path(), options));
  }

  static std::vector<std::string> keys_of(const Dataset& dataset) {
    std::vector<std::string> keys(dataset.size());
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = dataset.key(i);
    return keys;
  }

  TempFolder folder_;
  std::vector<std::uint8_t> jpeg_ = encode_jpeg(make_picture(8, 8, 1));
};

TEST_F(Folder, ClassFoldersAreNumberedInTheOrderOfTheirNames) {
  write({"zebra/1.jpg", "ant/b.jpg", "ant/a.JPEG", "ant-lion/1.jpg", "Yak/deep/er/1.jpg"});
  const Dataset dataset = ImageFolder(folder_.path());
  EXPECT_THAT(dataset.schema().classes, ElementsAre("Yak", "ant", "ant-lion", "zebra"));
  EXPECT_THAT(keys_of(dataset), ElementsAre("Yak/deep/er/1.jpg", "ant/a.JPEG", "ant/b.jpg",
                                            "ant-lion/1.jpg", "zebra/1.jpg"));
  for (const auto& [key, name] : labels_in(dataset))
    EXPECT_TRUE(key.starts_with(name + "/")) << key;
}

TEST_F(Folder, EachKeyComesWithItsOwnPixelsAndLabel) {
  write_pets(folder_, 20);
  const std::vector<Delivered> examples = load_all(open(folder_.path()));
  ASSERT_EQ(examples.size(), 20);
  for (const auto& [key, sources] : examples) {
    EXPECT_EQ(sources[0], decode_jpeg(read_file(folder_ / key)));
    EXPECT_EQ(sources[1].values<std::int64_t>()[0], key.starts_with("dog") ? 1 : 0);
  }
}

TEST_F(Folder, ImagesWithOtherNamesHaveNoLabels) {
  write({"1.jpg", "cat.jpg", "dog.big.jpg"});
  EXPECT_EQ(labels(), (Labels{{"1.jpg", "-"}, {"cat.jpg", "-"}, {"dog.big.jpg", "-"}}));
  EXPECT_THAT(open(folder_.path()).schema().classes, IsEmpty());
}

TEST_F(Folder, ALabelNeverComesFromAFolderThatHoldsEverything) {
  write({"flat/dogs-vs-cats/cat.0.jpg", "flat/dogs-vs-cats/dog.0.jpg", "bare/dog/cat/1.jpg",
         "sorted/pets/cat/1.jpg", "sorted/pets/dog/1.jpg"});
  folder_.write("flat/notes/readme.txt", "no images here");
  EXPECT_EQ(labels_in(open(folder_ / "flat")),
            (Labels{{"cat.0.jpg", "cat"}, {"dog.0.jpg", "dog"}}));
  EXPECT_EQ(labels_in(open(folder_ / "bare")), (Labels{{"1.jpg", "-"}}));
  EXPECT_EQ(labels_in(open(folder_ / "sorted")),
            (Labels{{"cat/1.jpg", "cat"}, {"dog/1.jpg", "dog"}}));
}

TEST_F(Folder, SplitsAreFoundUnderWrappersAndAboveThem) {
  write({"dogs-vs-cats/train/train/cat.0.jpg", "dogs-vs-cats/train/train/dog.0.jpg",
         "dogs-vs-cats/test1/test1/1.jpg"});
  const Labels train = {{"cat.0.jpg", "cat"}, {"dog.0.jpg", "dog"}};
  EXPECT_EQ(labels(), train);
  EXPECT_EQ(labels({.split = "train"}), train);
  EXPECT_EQ(labels({.split = "test"}), (Labels{{"1.jpg", "-"}}));
  EXPECT_EQ(labels_in(open(folder_ / "dogs-vs-cats/test1")), (Labels{{"1.jpg", "-"}}));
  EXPECT_ERROR(UsageError, "no split 'valid', only test1 and train", labels({.split = "valid"}));
}

TEST_F(Folder, SplitsAreKnownByTheirUsualNames) {
  write({"Training/a/1.jpg", "Training/b/1.jpg", "val/a/2.jpg", "val/b/2.jpg", "test_set/3.jpg"});
  EXPECT_EQ(labels(), (Labels{{"a/1.jpg", "a"}, {"b/1.jpg", "b"}}));
  EXPECT_EQ(labels({.split = "valid"}), (Labels{{"a/2.jpg", "a"}, {"b/2.jpg", "b"}}));
  EXPECT_EQ(labels({.split = "val"}), labels({.split = "valid"}));
  EXPECT_EQ(labels({.split = "test"}), (Labels{{"3.jpg", "-"}}));
}

TEST_F(Folder, TrainIsAClassAmongVehicles) {
  write({"both/bus/1.jpg", "both/train/1.jpg", "one/train/1.jpg"});
  const Labels both = {{"bus/1.jpg", "bus"}, {"train/1.jpg", "train"}};
  EXPECT_EQ(labels_in(open(folder_ / "both")), both);
  EXPECT_EQ(labels_in(open(folder_ / "both", {.split = "train"})), both);
  EXPECT_EQ(labels_in(open(folder_ / "one", {.classes = {"bus", "train"}})),
            (Labels{{"train/1.jpg", "train"}}));
}

TEST_F(Folder, TrainIsASplitIfItHasClassesOfItsOwn) {
  write({"train/cat.0.jpg", "train/dog.0.jpg", "holdout/cat.1.jpg"});
  EXPECT_EQ(labels(), (Labels{{"cat.0.jpg", "cat"}, {"dog.0.jpg", "dog"}}));
  EXPECT_EQ(labels({.split = "holdout"}), (Labels{{"cat.1.jpg", "cat"}}));
}

TEST_F(Folder, GivenClassesKeepTheirNumbersWhenSomeAreMissing) {
  write({"dog/1.jpg"});
  const Dataset dataset = open(folder_.path(), {.classes = {"fox", "cat", "dog"}});
  EXPECT_EQ(load_all(dataset).at(0).sources.at(1).values<std::int64_t>()[0], 2);
  write({"dogs/1.jpg"});
  EXPECT_ERROR(DataError, "dogs/1.jpg: unknown class 'dogs'; did you mean 'dog'?",
               labels({.classes = {"cat", "dog"}}));
  EXPECT_ERROR(UsageError, "'dog' is given twice", labels({.classes = {"dog", "dog"}}));
}

TEST_F(Folder, EverySplitHasTheTrainingSplitsClasses) {
  write({"sorted/train/ant/1.jpg", "sorted/train/bee/1.jpg", "sorted/train/cat/1.jpg",
         "sorted/val/cat/2.jpg", "sorted/test/unknown/3.jpg", "sorted/holdout/bee/4.jpg",
         "sorted/holdout/cow/4.jpg", "flat/Training/ant.0.jpg", "flat/Training/bee.0.jpg",
         "flat/Training/cat.0.jpg", "flat/val/cat.1.jpg"});
  for (const char* layout : {"sorted", "flat"}) {
    const Dataset valid = open(folder_ / layout, {.split = "valid"});
    EXPECT_THAT(valid.schema().classes, ElementsAre("ant", "bee", "cat"));
    EXPECT_EQ(load_all(valid).at(0).sources.at(1).values<std::int64_t>()[0], 2);
  }
  EXPECT_EQ(labels_in(open(folder_ / "sorted", {.split = "test"})), (Labels{{"3.jpg", "-"}}));
  EXPECT_ERROR(DataError, "cow/4.jpg: unknown class 'cow'",
               open(folder_ / "sorted", {.split = "holdout"}));
  EXPECT_THAT(open(folder_ / "sorted/holdout").schema().classes, ElementsAre("bee", "cow"));
}

TEST_F(Folder, ClutterAndLoopsArePassedOver) {
  write({"a/1.jpg", "b/1.jpg", "a/._1.jpg", ".cache/1.jpg", "__MACOSX/a/1.jpg"});
  folder_.write("a/Thumbs.db", "x");
  folder_.write("labels.csv", "x");
  std::filesystem::create_directory_symlink(folder_.path(), folder_ / "a/loop");
  EXPECT_EQ(labels(), (Labels{{"a/1.jpg", "a"}, {"b/1.jpg", "b"}}));
}

TEST_F(Folder, WhatSystemsKeepForThemselvesIsPassedOver) {
  write({"a/1.jpg", "b/1.jpg", "a/@eaDir/1.jpg/thumb.jpg", "$RECYCLE.BIN/2.jpg", "lost+found/3"});
  EXPECT_EQ(labels(), (Labels{{"a/1.jpg", "a"}, {"b/1.jpg", "b"}}));
}

TEST_F(Folder, ContentDecidesWhereTheExtensionDoesNot) {
  write({"bare", "photo.php", "wrong.png", "notes.txt", "copy.jpg.bak", "copy.jpg~"});
  folder_.write("README", "These are not pictures.");
  folder_.write("nothing", "");
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  std::filesystem::create_symlink("absent", folder_ / "broken");
  EXPECT_EQ(labels(), (Labels{{"bare", "-"}, {"photo.php", "-"}, {"wrong.png", "-"}}));
}

TEST_F(Folder, WhatIsNamedAsAnImageIsListedAndFailsWhenItIsRead) {
  folder_.write("empty/1.jpg", "");
  EXPECT_ERROR(DataError, "1.jpg: the file is empty", load_all(open(folder_ / "empty")));
  std::filesystem::resize_file(folder_.write("huge/1.jpg", jpeg_), (1 << 30) + 1);
  EXPECT_ERROR(DataError, "1.jpg: an image file may have up to 1 GiB",
               load_all(open(folder_ / "huge")));
  std::filesystem::create_symlink("absent", folder_ / "1.jpg");
  std::filesystem::remove_all(folder_ / "empty");
  std::filesystem::remove_all(folder_ / "huge");
  EXPECT_ERROR(IoError, "1.jpg: cannot open", labels());
}

TEST_F(Folder, NamesMayBeInAnyScriptOrNone) {
  write({"猫/一.JPG", "Ёж/ё ж.Jpeg", "caf\xe9/\xff.jpg"});
  EXPECT_THAT(open(folder_.path()).schema().classes, ElementsAre("caf\xe9", "Ёж", "猫"));
  EXPECT_EQ(labels(),
            (Labels{{"猫/一.JPG", "猫"}, {"Ёж/ё ж.Jpeg", "Ёж"}, {"caf\xe9/\xff.jpg", "caf\xe9"}}));
}

TEST_F(Folder, LinksLeadOutOfTheFolderButNeverUp) {
  write({"data/a/1.jpg", "elsewhere/b/2.jpg", "beside/3.jpg"});
  std::filesystem::create_directory_symlink("../elsewhere/b", folder_ / "data/b");
  std::filesystem::create_directory_symlink("../../data", folder_ / "elsewhere/b/back");
  std::filesystem::create_directory_symlink("..", folder_ / "data/up");
  std::filesystem::create_directory_symlink("../..", folder_ / "data/a/up");
  std::filesystem::create_directory_symlink("self", folder_ / "data/self");
  EXPECT_EQ(labels_in(open(folder_ / "data")), (Labels{{"a/1.jpg", "a"}, {"b/2.jpg", "b"}}));
}

TEST_F(Folder, LinksThatMultiplyAreRefused) {
  for (int level = 0; level < 30; ++level) {
    const std::filesystem::path here = folder_ / std::to_string(level);
    write({here / "1.jpg"});
    for (const char* name : {"left", "right"})
      std::filesystem::create_directory_symlink(folder_ / std::to_string(level + 1), here / name);
  }
  EXPECT_ERROR(DataError, "in more than 1000 ways", open(folder_ / "0"));
}

TEST_F(Folder, FoldersMayBeNestedAHundredDeep) {
  std::string deep;
  for (int level = 0; level < 100; ++level) deep += "a/";
  write({deep + "1.jpg", "b/1.jpg"});
  EXPECT_EQ(labels(), (Labels{{deep + "1.jpg", "a"}, {"b/1.jpg", "b"}}));
  write({deep + "a/1.jpg"});
  EXPECT_ERROR(DataError, "folders may be nested up to 100 deep", labels());
}

TEST_F(Folder, IgnoringOrientationHoldsForJustThosePartsOfAJoin) {
  folder_.write("1.jpg", encode_jpeg(make_picture(8, 20, 1), {.orientation = 6}));
  const Dataset upright = open(folder_.path());
  const std::vector<Delivered> examples =
      load_all(concatenate({upright, subset(ignore_orientation(upright), 0, 1)}));
  EXPECT_EQ(examples.at(0).sources[0].shape(), (Shape{3, 20, 8}));
  EXPECT_EQ(examples.at(1).sources[0], decode_jpeg(read_file(folder_ / "1.jpg")));
}

TEST_F(Folder, APhotographMayHaveIdxInItsName) {
  write({"images_idx1.jpg"});
  EXPECT_EQ(labels(), (Labels{{"images_idx1.jpg", "-"}}));
}

TEST_F(Folder, UnclearLayoutsAreRefused) {
  EXPECT_ERROR(DataError, "there are no images", labels());
  write({"cat.0.jpg", "7.jpg"});
  EXPECT_ERROR(DataError, "cat.0.jpg is named for a class and 7.jpg is not", labels());
  write({"dog/1.jpg"});
  EXPECT_ERROR(DataError, "dog/1.jpg is in a class's folder and 7.jpg is not", labels());
  EXPECT_ERROR(UsageError, "the data is not divided", labels({.split = "test"}));
  EXPECT_ERROR(IoError, "absent: cannot open", open(folder_ / "absent"));
  const std::string program = std::string("\177ELF") + std::string(60, '\0');
  EXPECT_ERROR(DataError, "no supported data set", open(folder_.write("program", program)));
  EXPECT_ERROR(DataError, "rows.libsvm: it is empty", open(folder_.write("rows.libsvm", "")));
}

TEST_F(Folder, DogsVsCatsHasCatZeroDogOneAndItsTestImagesInNumericalOrder) {
  write({"train/dog.0.jpg", "test1/10.jpg", "test1/2.jpg", "test1/1.jpg"});
  const Dataset train = DogsVsCats(folder_.path());
  EXPECT_THAT(train.schema().classes, ElementsAre("cat", "dog"));
  EXPECT_EQ(labels_in(train), (Labels{{"dog.0.jpg", "dog"}}));
  const Dataset test = DogsVsCats(folder_.path(), {.split = "test"});
  EXPECT_THAT(keys_of(test), ElementsAre("1.jpg", "2.jpg", "10.jpg"));
  EXPECT_FALSE(test.schema().contains("targets"));
  EXPECT_EQ(keys_of(DogsVsCats(folder_.path(), {.split = "test1"})), keys_of(test));
  EXPECT_ERROR(DataError, "expected names such as cat.0.jpg", DogsVsCats(folder_ / "test1"));
}

TEST_F(Folder, DogsVsCatsHasAFixedOrderWhoseUsualSubsetsHoldBothClasses) {
  // Links are quicker to make than files, and listing reads none of them.
  const std::filesystem::path image = folder_.write(".image", jpeg_);
  for (int i = 0; i < 25000; ++i) {
    const std::string name = (i % 2 == 0 ? "cat." : "dog.") + std::to_string(i / 2) + ".jpg";
    std::filesystem::create_hard_link(image, folder_ / name);
  }
  const Dataset all = DogsVsCats(folder_.path());
  const std::vector<std::string> keys = keys_of(all);
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), 25000);
  EXPECT_THAT(std::vector({keys[0], keys[1], keys[20000], keys[24999]}),
              ElementsAre("cat.8289.jpg", "cat.8705.jpg", "cat.11895.jpg", "dog.9879.jpg"));
  EXPECT_EQ(keys_of(open(folder_.path())), keys);

  const auto cats_in = [](const Dataset& part) {
    return std::ranges::count(keys_of(part), 'c', [](const std::string& key) { return key[0]; });
  };
  // The standard deviation is 32.
  EXPECT_NEAR(cats_in(subset(all, 0, 20000)), 10000, 130);
  EXPECT_NEAR(cats_in(subset(all, 20000, 25000)), 2500, 130);
}

}  // namespace
}  // namespace headrace::testing
