// What goes into a pack comes out again, and a window of it costs little.

#include <algorithm>
#include <array>

#include "tests/support/errors.h"
#include "tests/support/fuel_file.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using namespace literals;

class Pack : public ::testing::Test {
 protected:
  /// Returns the pack.
  Dataset expect_same_examples(const Dataset& original, const std::vector<std::string>& pipelines) {
    Dataset copy = packed(original, path_);
    EXPECT_EQ(copy.schema(), original.schema());
    for (const std::string& text : pipelines) {
      const auto shuffled = [&](const Dataset& dataset) {
        return run(DataStream(dataset, ShuffledScheme{.batch_size = 8}) | parse_pipeline(text));
      };
      EXPECT_EQ(shuffled(copy), shuffled(original)) << text;
    }
    return copy;
  }

  /// The share of the pack that is read for each window, on average over an epoch or a little more.
  double share_read(const Dataset& original, const Pipeline& window) {
    const auto storage = std::make_shared<WatchedStorage>();
    const Dataset copy = packed(original, path_, {.storage = storage});
    storage->bytes = 0;
    constexpr int epochs = 10;
    run(DataStream(copy, SequentialScheme{.batch_size = 1}) | window, {}, epochs);
    return static_cast<double>(storage->bytes) / epochs / file_size(path_);
  }

  const TempFolder images_;
  const TempFolder out_;
  const std::filesystem::path path_ = out_ / "data.hrp";
};

Dataset ragged_images(const std::vector<Tensor>& images) {
  return ArrayDataset({{"features", RaggedTensor::from_rows(images)}});
}

std::vector<std::int64_t> labels_in(const Dataset& dataset) {
  std::vector<std::int64_t> labels;
  for (const Delivered& example : load_all(dataset)) {
    labels.push_back(example.sources.back().values<std::int64_t>()[0]);
  }
  return labels;
}

TEST_F(Pack, GivesTheBytesOfItsFolderForEveryKindOfImage) {
  write_assorted_images(images_, 48, 1);
  expect_same_examples(
      open(images_.path()),
      {"", "random_fixed_size_crop(1,1)", "random_fixed_size_crop(20,23) | random_flip",
       "minimum_image_dimensions(64,64) | random_fixed_size_crop(32,32) | scale_and_shift(1/255,0)",
       "resize(16,16,resample=bicubic) | flatten", "cast(float32) | center_crop(9,9)"});
}

TEST_F(Pack, IndexesTheCommonKindsOfJpegAndStoresOtherImagesAsTheyAre) {
  using Color = JpegOptions::Color;
  const Tensor picture = make_picture(40, 50, 1);
  int count = 0;
  const auto add = [&](const JpegOptions& options) {
    images_.write(std::to_string(count++) + ".jpg", encode_jpeg(picture, options));
  };
  for (const int quality : {1, 50, 100}) {
    add({.color = Color::grey, .quality = quality});
    add({.across = 1, .down = 1, .quality = quality, .progressive = true});
    add({.across = 2, .down = 1, .quality = quality, .arithmetic = true});
    add({.across = 1, .down = 2, .quality = quality, .optimised = true});
    add({.quality = quality, .restart_interval = 3});
  }
  EXPECT_EQ(pack(open(images_.path()), path_).unindexed_images, 0);
  add({.color = Color::cmyk});
  add({.across = 4, .down = 1});
  images_.write("a.png", plain_png(picture));
  const PackReport report = pack(open(images_.path()), path_);
  EXPECT_EQ(report.unindexed_images, 3);
  EXPECT_EQ(report.examples, 18);
  EXPECT_EQ(report.bytes, file_size(path_));
}

TEST_F(Pack, KeepsThePixelsOfAJpegWhoseCoefficientsOverflow) {
  auto file = encode_jpeg(make_picture(40, 50, 1), {.quality = 100, .progressive = true});
  const std::array<std::uint8_t, 2> quantisation_marker = {0xFF, 0xDB};
  std::fill_n(std::ranges::search(file, quantisation_marker).end() + 3, 64, 255);
  images_.write("loud.jpg", file);
  expect_same_examples(open(images_.path()), {""});
}

TEST_F(Pack, KeepsArraysOfAnyTypeAndShape) {
  const auto ids = [](std::vector<std::int32_t> values) {
    const std::int64_t count = std::ssize(values);
    return Tensor(std::move(values), {count});
  };
  const Tensor bytes = make_picture(8, 16, 1);
  const ArrayDataset arrays(
      {{"small", Tensor(std::vector<double>{1, 2, 3, 4, 5, 6}, {3, 2})},
       {"matrix", Tensor(std::vector<std::int16_t>{1, 2, 3, 4, 5, 6}, {3, 1, 2})},
       {"bags", RaggedTensor::from_rows({ids({7, 8, 9}), ids({}), ids({-1})})},
       {"nothing", Tensor(DType::float32, {3, 0})},
       {"no_pixels", Tensor(DType::uint8, {3, 0, 4, 4})},
       {"text", bytes.reshape({3, 128})},
       {"video", bytes.reshape({3, 2, 2, 4, 8})},
       {"grey", make_picture(130, 131, 2)},
       {"targets", Tensor(std::vector<std::int64_t>{1, 0, 1}, {3})}},
      {.classes = {"off", "on", "unused"}});
  expect_same_examples(arrays, {"", "random_fixed_size_crop(17,65,which_sources=[grey])"});
  expect_same_examples(numbers(100), {""});
}

TEST_F(Pack, KeepsDecodedImagesInEveryWindow) {
  std::vector<Tensor> images;
  for (const auto& [height, width] :
       {std::pair{20, 30}, {96, 128}, {97, 129}, {20, 700}, {400, 20}})
    images.insert(images.end(), 4, make_picture(height, width, 1));
  const std::vector<std::string> pipelines = {"", "random_fixed_size_crop(1,1)", "flatten",
                                              "random_fixed_size_crop(18,19)", "resize(8,8)"};
  expect_same_examples(open(write_fuel_pets(out_ / "pets.hdf5", images, 18)), pipelines);
  expect_same_examples(ragged_images({make_picture(70, 70, 1, 5), make_picture(140, 140, 2, 1)}),
                       pipelines);
}

TEST_F(Pack, KeepsTheOrderAndKeysOfPartsAndJoins) {
  write_pets(images_, 12);
  const Dataset pets = open(images_.path());
  const Dataset copy =
      expect_same_examples(concatenate({split(pets).valid, subset(pets, 2, 9)}), {""});
  EXPECT_EQ(copy.key(copy.size() - 1), pets.key(8));
}

TEST_F(Pack, IsTheSameFileForAnyWorkersAndBudgetAndWhenPackedAgain) {
  write_assorted_images(images_, 20, 2);
  pack(open(images_.path()), path_, {.workers = 1});
  const auto first = read_file(path_);
  pack(open(images_.path()), path_, {.workers = 4, .memory_budget = 200_KiB});
  EXPECT_TRUE(read_file(path_) == first);
  pack(open(path_), path_, {.jpeg_quality = 10});
  EXPECT_TRUE(read_file(path_) == first);
}

TEST_F(Pack, StoresDecodedColorImagesAsJpegWhenAskedButNeverTargetsOrMasks) {
  const Tensor picture = make_picture(80, 90, 1);
  const Tensor rows = picture.reshape({1, 3, 80, 90});
  const Tensor grey = make_picture(80, 90, 2, 1);
  pack(ArrayDataset({{"features", rows}, {"grey", grey}, {"targets", rows}, {"sky_mask", rows}}),
       path_, {.jpeg_quality = 60});
  const Tensor lossy = decode_jpeg(encode_jpeg(picture, {.quality = 60}));
  EXPECT_EQ(load_all(open(path_))[0].sources, (std::vector{lossy, grey[0], picture, picture}));
}

TEST_F(Pack, KeepsImagesExactThatCannotBeIndexedAsJpeg) {
  const Dataset odd = ragged_images(
      {make_picture(9, 4, 1), make_picture(1, 65501, 2), Tensor(DType::uint8, {3, 0, 9})});
  pack(odd, path_, {.jpeg_quality = 60});
  EXPECT_EQ(load_all(open(path_)), load_all(odd));
}

TEST_F(Pack, RenumbersItsClassesAsAFolderDoes) {
  write_pets(images_, 6);
  const OpenOptions options{.classes = {"yak", "dog", "cat"}};
  const Dataset copy = packed(open(images_.path()), path_, options);
  EXPECT_EQ(copy.schema().classes, options.classes);
  EXPECT_EQ(load_all(copy), load_all(open(images_.path(), options)));
  EXPECT_ERROR(DataError, "data.hrp, example dog.", open(path_, {.classes = {"cat", "yak"}}));
  EXPECT_ERROR(UsageError, "'cat' is given twice", open(path_, {.classes = {"cat", "dog", "cat"}}));
}

TEST_F(Pack, TakesNamesForClassesThatAreOnlyNumbersAsFuelsFilesDo) {
  const auto fuel = write_fuel_pets(out_ / "pets.hdf5", std::vector(4, make_picture(5, 5, 1)), 3);
  const OpenOptions options{.classes = {"cat", "dog"}};
  const Dataset copy = packed(open(fuel), path_, options);
  EXPECT_EQ(copy.schema(), open(fuel, options).schema());
  EXPECT_EQ(labels_in(copy), (std::vector<std::int64_t>{0, 1, 0}));
  EXPECT_EQ(labels_in(open(path_, {.classes = {"1", "0"}})), (std::vector<std::int64_t>{1, 0, 1}));
  EXPECT_ERROR(DataError, "data.hrp, example 1", open(path_, {.classes = {"cat"}}));
}

TEST_F(Pack, KeepsABadExamplesPlaceWithAMarkerWhenToldToSkip) {
  write_pets(images_, 8);
  const Dataset pets = open(images_.path());
  images_.write(pets.key(2), "not a picture");
  remove(images_ / pets.key(7));
  EXPECT_ERROR(DataError, pets.key(2) + ": it is not a JPEG", pack(pets, path_));
  EXPECT_FALSE(exists(path_));

  const PackReport report = pack(pets, path_, {.on_error = OnError::skip});
  ASSERT_EQ(report.bad.size(), 2);
  EXPECT_EQ(report.bad[0].key, pets.key(2));
  EXPECT_EQ(report.bad[1].error, "cannot open: No such file or directory");
  std::vector<Attempt> expected = attempt_all(pets);
  for (const auto& [index, bad] : {std::pair{2, report.bad[0]}, {7, report.bad[1]}}) {
    expected[index].error = path_.native() + ", example " + bad.key +
                            ": it was bad when packed: " + bad.error +
                            "; to leave it out, set on_error to skip (--on-error skip)";
  }
  EXPECT_EQ(attempt_all(open(path_)), expected);

  const auto first = read_file(path_);
  EXPECT_EQ(pack(open(path_), path_, {.on_error = OnError::skip}).bad.size(), 2);
  EXPECT_TRUE(read_file(path_) == first);
}

TEST_F(Pack, RefusesDamageInsideCompressedDataAsALoaderDoes) {
  auto file = encode_jpeg(make_picture(90, 90, 1));
  file.erase(file.end() - 400, file.end() - 2);
  images_.write("short.jpg", file);
  const Dataset folder = open(images_.path());
  EXPECT_THAT(attempt_all(folder, CenterCrop(8, 8))[0].error, HasSubstr("the JPEG is damaged"));
  EXPECT_ERROR(DataError, "short.jpg: the JPEG is damaged", pack(folder, path_));
}

TEST_F(Pack, RefusesWhatMakesNoSense) {
  EXPECT_ERROR(UsageError, "no examples", pack(subset(numbers(1), 0, 0), path_));
  for (const int quality : {0, 101}) {
    EXPECT_ERROR(UsageError, "from 1 to 100", pack(numbers(1), path_, {.jpeg_quality = quality}));
  }
  EXPECT_ERROR(UsageError, "no split 'test'", packed(numbers(1), path_, {.split = "test"}));
}

TEST_F(Pack, OpensWithOneSmallRead) {
  write_pets(images_, 60);
  const auto storage = std::make_shared<WatchedStorage>();
  packed(open(images_.path()), path_, {.storage = storage});
  EXPECT_GT(file_size(path_), 128_KiB);
  EXPECT_EQ(storage->reads, 1);
  EXPECT_EQ(storage->bytes, 64_KiB);
}

TEST_F(Pack, ReadsLittleForASmallWindow) {
  const std::vector<Tensor> pictures(2, make_picture(400, 1000, 1));
  for (const char* name : {"a.jpg", "b.jpg"}) images_.write(name, encode_jpeg(pictures[0]));
  // At most four of 25 rows of tiles and a head; at most six of 400 tiles and a head.
  EXPECT_LT(share_read(open(images_.path()), RandomFixedSizeCrop(32, 32)), 0.2);
  EXPECT_LT(share_read(ragged_images(pictures), RandomFixedSizeCrop(32, 32)), 0.025);
}

}  // namespace
}  // namespace headrace::testing
