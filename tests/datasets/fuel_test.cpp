#include <fstream>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/stream/reader.h"
#include "tests/support/errors.h"
#include "tests/support/fuel_file.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using Names = std::vector<std::string>;

/// Small whole numbers, which every type holds exactly.
Tensor pattern(DType dtype, const Shape& shape, int seed = 0) {
  Tensor tensor(dtype, shape);
  detail::visit_dtype(dtype, [&]<typename T>(T) {
    int next = seed;
    for (T& value : tensor.values<T>()) value = static_cast<T>(next++ * 7 % 113);
  });
  return tensor;
}

std::vector<Tensor> rows_of(const Tensor& tensor) {
  std::vector<Tensor> rows(tensor.shape()[0]);
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = tensor[row];
  return rows;
}

/// Some share a heap collection, and some are large enough to have their own.
std::vector<Tensor> mixed_pictures() {
  std::vector<Tensor> pictures;
  for (const int side : {9, 20, 180, 11, 60, 45, 13, 200, 70, 10}) {
    pictures.push_back(make_picture(side, side + 3, side));
  }
  return pictures;
}

std::vector<Tensor> column(const Dataset& dataset, std::size_t source = 0,
                           const Pipeline& pipeline = {}) {
  std::vector<Tensor> values;
  for (Delivered& example : load_all(dataset, pipeline)) values.push_back(example.sources[source]);
  return values;
}

Names keys_of(const Dataset& dataset) {
  Names keys(dataset.size());
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = dataset.key(i);
  return keys;
}

Names specs_of(const Dataset& dataset) {
  Names specs;
  for (const SourceSpec& source : dataset.schema().sources) specs.push_back(to_string(source));
  return specs;
}

Tensor label(std::int64_t value) {
  return {std::vector{value}, {1}};
}

class Fuel : public ::testing::Test {
 protected:
  std::filesystem::path new_path() { return folder_ / std::to_string(files_++); }

  Dataset open_fixed(const Tensor& rows, const Hdf5Storage& storage = {}) {
    const auto count = static_cast<std::int64_t>(storage.rows.value_or(rows.shape()[0]));
    return open_counted(
        FuelFile(new_path()).add("x", rows, storage).finish({{"train", "x", 0, count}}));
  }

  Dataset open_ragged(const std::vector<Tensor>& rows, const Hdf5Storage& storage = {},
                      const Hdf5FileOptions& options = {}) {
    return open_counted(FuelFile(new_path(), options)
                            .add_ragged("x", rows, storage)
                            .finish({{"train", "x", 0, std::ssize(rows)}}));
  }

  /// The counts leave out what opening reads.
  Dataset open_counted(const std::filesystem::path& path) {
    Dataset dataset = open(path, {.storage = counts_});
    counts_->reads = counts_->bytes = 0;
    return dataset;
  }

  /// Fetches each example once, which a loader that runs ahead into the next epoch would not.
  void fetch_all(const Dataset& dataset, int rows_wanted);

  std::shared_ptr<WatchedStorage> counts_ = std::make_shared<WatchedStorage>();

 private:
  TempFolder folder_;
  int files_ = 0;
};

void Fuel::fetch_all(const Dataset& dataset, int rows_wanted) {
  using namespace detail;
  counts_->reads = counts_->bytes = 0;
  Budget budget(std::size_t{1} << 30);
  Scratch scratch(budget, Use::scratch);
  const Fetch fetch(scratch, Fetch::Waiting::allowed);
  for (std::size_t i = 0; i < dataset.size(); ++i) {
    const Record record = Access::impl(dataset)->fetch(i, 0, fetch);
    if (const auto* unread = std::get_if<const UnreadImage*>(&record)) {
      const Size size = (*unread)->size;
      (*unread)->read({{0, std::min(rows_wanted, size.height)}, {0, size.width}}, fetch);
    }
  }
}

TEST_F(Fuel, DogsVsCatsHasImagesAndClassNumbersInEitherFormatVersion) {
  const std::vector<Tensor> pictures = mixed_pictures();
  for (const bool latest : {false, true}) {
    const auto path = write_fuel_pets(new_path(), pictures, 7, {.latest_format = latest});
    const Dataset train = open(path);
    EXPECT_THAT(specs_of(train),
                ElementsAre("image_features: uint8 (3, ?, ?)", "targets: int64 (1)"));
    EXPECT_THAT(train.schema().classes, ElementsAre("0", "1"));
    EXPECT_EQ(column(train), std::vector(pictures.begin(), pictures.begin() + 7));
    EXPECT_EQ(column(train, 1)[3], label(1));

    const Dataset test = open(path, {.split = "test"});
    EXPECT_THAT(specs_of(test), ElementsAre("image_features: uint8 (3, ?, ?)"));
    EXPECT_THAT(keys_of(test), ElementsAre("7", "8", "9"));
    EXPECT_EQ(column(test), std::vector(pictures.begin() + 7, pictures.end()));
  }
}

TEST_F(Fuel, EveryTypeAndByteOrderGivesItsValues) {
  for (std::size_t index = 0; index <= static_cast<std::size_t>(DType::float64); ++index) {
    const auto dtype = static_cast<DType>(index);
    const std::vector ragged = {pattern(dtype, {2, 3}), pattern(dtype, {0, 2}),
                                pattern(dtype, {90, 70}, 1), pattern(dtype, {1, 5}, 2)};
    for (const bool big_endian : {false, true}) {
      for (const Tensor& rows : {pattern(dtype, {5, 2}), pattern(dtype, {5, 4, 6})}) {
        EXPECT_EQ(column(open_fixed(rows, {.big_endian = big_endian})), rows_of(rows));
      }
      EXPECT_EQ(column(open_ragged(ragged, {.big_endian = big_endian})), ragged);
    }
  }
}

TEST_F(Fuel, HalfFloatsBecomeFloat32) {
  const Tensor rows = pattern(DType::float32, {4, 30});
  EXPECT_EQ(column(open_fixed(rows, {.half = true})), rows_of(rows));
  EXPECT_EQ(column(open_ragged(rows_of(rows), {.half = true})), rows_of(rows));
}

TEST_F(Fuel, ChunksOfWholeRowsTakeOneReadAnExample) {
  const Tensor rows = pattern(DType::int16, {11, 5, 6});
  for (const Hdf5Storage& storage : std::vector<Hdf5Storage>{
           {.chunk = {4, 5, 6}},
           {.chunk = {1, 5, 6}, .deflate = true},
           {.chunk = {4, 5, 6}, .shuffle = true},
           {.chunk = {4, 5, 6}, .shuffle = true, .deflate = true, .big_endian = true}}) {
    const Dataset dataset = open_fixed(rows, storage);
    EXPECT_EQ(column(dataset), rows_of(rows));
    fetch_all(dataset, 5);
    EXPECT_EQ(counts_->reads, 11);
  }
}

TEST_F(Fuel, OtherLayoutsAreLeftToTheLibrary) {
  const Tensor rows = pattern(DType::float32, {11, 5, 6});
  for (const Hdf5Storage& storage :
       std::vector<Hdf5Storage>{{.chunk = {4, 2, 3}, .shuffle = true, .deflate = true},
                                {.chunk = {4, 5, 6}, .checksum = true},
                                {.chunk = {4000, 5, 6}, .deflate = true},
                                {.compact = true}}) {
    EXPECT_EQ(column(open_fixed(rows, storage)), rows_of(rows));
    EXPECT_EQ(counts_->reads, 0);
  }
}

TEST_F(Fuel, VariableLengthRowsAreFoundInAnyLayout) {
  const std::vector<Tensor> pictures = mixed_pictures();
  EXPECT_EQ(column(open_ragged(pictures, {.chunk = {3}})), pictures);
  EXPECT_EQ(column(open_ragged(pictures, {.chunk = {4}, .shuffle = true, .deflate = true})),
            pictures);
  EXPECT_GT(counts_->reads, 0);
  EXPECT_EQ(column(open_ragged(pictures, {.compact = true})), pictures);
  EXPECT_EQ(column(open_ragged(pictures, {}, {.user_block = 1024})), pictures);
  EXPECT_EQ(counts_->reads, 0);
}

TEST_F(Fuel, ASourceLinkedFromAnotherFileIsReadFromThere) {
  const std::vector<Tensor> pictures = mixed_pictures();
  const auto other = FuelFile(new_path()).add_ragged("x", pictures).finish({});
  const auto path = FuelFile(new_path()).add_link("x", other).finish({{"train", "x", 0, 10}});
  EXPECT_EQ(column(open(path)), pictures);
}

TEST_F(Fuel, RowsThatWereNeverWrittenAreZeros) {
  const Tensor rows = pattern(DType::uint8, {2, 40});
  const Tensor zeros(DType::uint8, {40});
  EXPECT_THAT(column(open_fixed(rows, {.chunk = {2, 40}, .rows = 3})),
              ElementsAre(rows[0], rows[1], zeros));
  EXPECT_THAT(column(open_fixed(Tensor(DType::uint8, {0, 40}), {.rows = 1})), ElementsAre(zeros));
}

TEST_F(Fuel, ChannelsVaryOnlyIfTheImagesDiffer) {
  const std::vector pictures = {make_picture(9, 9, 1), make_picture(9, 9, 2, 1)};
  const Dataset dataset = open_ragged(pictures);
  EXPECT_THAT(specs_of(dataset), ElementsAre("x: uint8 (?, ?, ?)"));
  EXPECT_EQ(column(dataset), pictures);
}

TEST_F(Fuel, WindowsGiveTheSameBytesAsWholeImages) {
  const Pipeline crop = MinimumImageDimensions(64, 64) | RandomFixedSizeCrop(16, 16) | RandomFlip();
  const std::vector<Tensor> pictures = mixed_pictures();
  const ArrayDataset ragged({{"x", RaggedTensor::from_rows(pictures)}});
  EXPECT_EQ(load_all(open_ragged(pictures), crop), load_all(ragged, crop));

  for (const Shape& shape : {Shape{4, 3, 190, 170}, Shape{4, 6, 70, 80}, Shape{4, 70, 80}}) {
    const Tensor rows =
        make_picture(1, static_cast<int>(detail::element_count(shape)), 5, 1).reshape(shape);
    const auto expected = load_all(ArrayDataset({{"x", rows}}), crop);
    Shape chunk = shape;
    chunk[0] = 3;
    EXPECT_EQ(load_all(open_fixed(rows), crop), expected);
    EXPECT_EQ(load_all(open_fixed(rows, {.chunk = chunk}), crop), expected);
    EXPECT_EQ(load_all(open_fixed(rows, {.chunk = chunk, .deflate = true}), crop), expected);
  }
}

TEST_F(Fuel, ACropReadsOnlyItsRows) {
  const std::vector pictures(5, make_picture(200, 300, 1));
  constexpr std::size_t band = 32 * 300;
  const Dataset ragged = open_ragged(pictures);
  fetch_all(ragged, 32);
  EXPECT_EQ(counts_->reads, 5 * 4);
  EXPECT_EQ(counts_->bytes, 5 * (32 + 3 * band));
  // The heap's headers are read only the first time.
  fetch_all(ragged, 32);
  EXPECT_EQ(counts_->reads, 5 * 3);
  EXPECT_EQ(counts_->bytes, 5 * 3 * band);

  const Dataset fixed = open_fixed(pattern(DType::uint8, {5, 3, 200, 300}));
  load_all(fixed, RandomFixedSizeCrop(32, 32));
  EXPECT_EQ(counts_->bytes, counts_->reads * band);
}

TEST_F(Fuel, AWholeImageTakesOneRead) {
  const std::vector<Tensor> pictures = mixed_pictures();
  fetch_all(open_ragged(pictures), 1000);
  EXPECT_EQ(counts_->reads, pictures.size());
}

TEST_F(Fuel, ImageNetsFilesAreDecodedAndItsNamesComeOnlyIfAskedFor) {
  std::vector<Tensor> files;
  std::vector<Tensor> decoded;
  for (const int side : {24, 150, 40}) {
    const std::vector<std::uint8_t> file = encode_jpeg(make_picture(side, 50, side));
    files.emplace_back(file, Shape{std::ssize(file)});
    decoded.push_back(decode_jpeg(file));
  }
  for (const std::string name : {"encoded_images", "photographs"}) {
    const auto path = FuelFile(new_path())
                          .add_sequences(name, files)
                          .add_texts("filenames", {"a", "bc", "d"}, 2)
                          .finish({{"train", "filenames", 0, 3}, {"train", name, 0, 3}});
    EXPECT_THAT(specs_of(open(path)), ElementsAre(name + ": uint8 (3, ?, ?)"));
    EXPECT_EQ(column(open(path)), decoded);
    const Account account = detail::Access::impl(open(path))->account();
    EXPECT_THAT(account.splits, ElementsAre("train"));
    ASSERT_EQ(account.passed_over.size(), 1);
    EXPECT_EQ(account.passed_over[0].what, "the source 'filenames', which is text");
    EXPECT_EQ(column(H5PYDataset(path, {}, {name, "filenames"}), 1)[1],
              Tensor(std::vector<std::uint8_t>{'b', 'c'}, {1, 2}));
  }
}

TEST_F(Fuel, OtherSequencesWithoutShapesAreVectors) {
  const std::vector rows = {pattern(DType::uint8, {5}), pattern(DType::uint8, {0}),
                            pattern(DType::uint8, {9})};
  const auto path = FuelFile(new_path()).add_sequences("x", rows).finish({{"train", "x", 0, 3}});
  EXPECT_THAT(specs_of(open(path)), ElementsAre("x: uint8 (?)"));
  EXPECT_EQ(column(open(path)), rows);
}

TEST_F(Fuel, SplitsByIndexAndJoinedSplitsAreSortedAndWithoutRepeats) {
  const Tensor rows = pattern(DType::float64, {8, 5});
  const auto path = FuelFile(new_path())
                        .add("x", rows)
                        .add("only_train", rows)
                        .add("some", Tensor(std::vector<std::int16_t>{6, 1, 3, 6}, {4}))
                        .finish({{"train", "x", -1, -1, "some"},
                                 {"train", "only_train", 5, 8},
                                 {"valid", "x", 2, 5}});
  const Dataset train = open(path);
  EXPECT_THAT(column(train, 0), ElementsAre(rows[5], rows[6], rows[7]));
  EXPECT_THAT(column(train, 1), ElementsAre(rows[1], rows[3], rows[6]));
  const Dataset both = open(path, {.split = "valid+train"});
  EXPECT_THAT(keys_of(both), ElementsAre("1", "2", "3", "4", "6"));
  EXPECT_THAT(column(both), ElementsAre(rows[1], rows[2], rows[3], rows[4], rows[6]));
}

TEST_F(Fuel, AllSplitsHaveTheSameClasses) {
  const auto path =
      FuelFile(new_path())
          .add("targets", Tensor(std::vector<std::int8_t>{0, 1, 2, -1, 99}, {5}))
          .finish(
              {{"train", "targets", 0, 2}, {"valid", "targets", 2, 3}, {"test", "targets", 3, 4}});
  EXPECT_THAT(open(path).schema().classes, ElementsAre("0", "1", "2"));
  EXPECT_EQ(open(path, {.split = "valid"}).schema(), open(path).schema());
  EXPECT_THAT(open(path, {.split = "test"}).schema().classes, ElementsAre());
  EXPECT_THAT(open(path, {.classes = {"cat", "dog"}}).schema().classes, ElementsAre("cat", "dog"));
  EXPECT_ERROR(DataError, "row 2: the label 2 is not among the 2 classes",
               open(path, {.split = "valid", .classes = {"cat", "dog"}}));
}

TEST_F(Fuel, ThreadsMayOpenAndReadAtOnce) {
  const Tensor rows = pattern(DType::int32, {40, 4, 6});
  const auto path = FuelFile(new_path())
                        .add("x", rows, {.chunk = {8, 2, 3}, .deflate = true})
                        .add("y", rows, {.chunk = {8, 4, 6}, .deflate = true})
                        .finish({{"train", "x", 0, 40}, {"train", "y", 0, 40}});
  const Dataset shared = open(path);
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_EQ(column(shared, 1), rows_of(rows));
      EXPECT_EQ(column(open(path), 0), rows_of(rows));
    });
  }
}

TEST_F(Fuel, AForkedChildAndItsParentReadThroughTheLibraryAtOnce) {
  const Tensor rows = pattern(DType::int32, {40, 4, 6});
  const Dataset dataset = open_fixed(rows, {.chunk = {8, 2, 3}, .deflate = true});
  const auto reads_right = [&] {
    for (std::size_t row = 0; row < dataset.size(); ++row) {
      if (dataset[row].at("x") != rows[row]) return false;
    }
    return true;
  };
  const pid_t child = fork();
  if (child == 0) std::_Exit(reads_right() ? 0 : 1);
  EXPECT_TRUE(reads_right());
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(reads_right());
}

double mean_difference(const Tensor& left, const Tensor& right) {
  double sum = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    sum += std::abs(left.values<std::uint8_t>()[i] - right.values<std::uint8_t>()[i]);
  }
  return sum / static_cast<double>(left.size());
}

TEST(FuelSamples, DogsVsCatsHoldsItsPhotographs) {
  SKIP_WITHOUT_REAL_DATA();
  const auto path = real_data() / "fuel/dogs_vs_cats.hdf5";
  const std::vector<Tensor> images = column(open(path, {.split = "train+test"}));
  const std::vector<Tensor> labels = column(open(path), 1);
  ASSERT_EQ(images.size(), 20);
  ASSERT_EQ(labels.size(), 16);
  std::ifstream names(real_data() / "fuel/dogs_vs_cats.rows.txt");
  for (std::size_t row = 0; row < images.size(); ++row) {
    std::string name;
    names >> name;
    const Tensor photograph = decode_jpeg(read_file(real_data() / "dogs-vs-cats/train" / name));
    ASSERT_EQ(images[row].shape(), photograph.shape());
    // The folder's JPEGs were encoded a second time, so the pixels are close but not equal.
    EXPECT_LT(mean_difference(images[row], photograph), 1) << name;
    if (row >= labels.size()) continue;
    EXPECT_EQ(labels[row], label(name.starts_with("dog")));
  }
}

TEST(FuelSamples, FashionIndicesHoldsEveryOtherTestImage) {
  SKIP_WITHOUT_REAL_DATA();
  const std::filesystem::path fashion = "/usr/share/datasets/fashion-mnist";
  if (!exists(fashion)) GTEST_SKIP() << "the package dataset-fashion-mnist is not installed";
  const auto original = load_all(subset(open(fashion, {.split = "test"}), 0, 60));
  std::size_t first = 0;
  for (const char* split : {"train", "test"}) {
    const auto examples =
        load_all(open(real_data() / "fuel/fashion_indices.hdf5", {.split = split}));
    ASSERT_EQ(examples.size(), 30);
    for (std::size_t i = 0; i < examples.size(); ++i) {
      Delivered expected = original[first + 2 * i];
      expected.sources[1] = expected.sources[1].reshape({1});
      EXPECT_EQ(examples[i], expected);
    }
    ++first;
  }
}

}  // namespace
}  // namespace headrace::testing
