#include <algorithm>

#include <hdf5.h>
#include <sys/wait.h>

#include "headrace/random.h"
#include "src/system/files/shared_library.h"
#include "tests/support/errors.h"
#include "tests/support/fuel_file.h"
#include "tests/support/images.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;

class BadFuel : public ::testing::Test {
 protected:
  /// Expects a `DataError` that names the file and has `cause`, from opening or from loading.
  void expect_refused(const std::string& cause) const {
    const std::string message = message_of<DataError>([&] { load_all(open(path_)); });
    EXPECT_THAT(message, HasSubstr(path_.native()));
    EXPECT_THAT(message, HasSubstr(cause));
  }

  Bytes write_pets() const {
    return read_file(write_fuel_pets(path_, std::vector(3, make_picture(160, 160, 1)), 2));
  }

  static std::size_t find(const Bytes& file, const Bytes& part) {
    return std::ranges::search(file, part).begin() - file.begin();
  }

  /// Writes `file` with other bytes at `offset`.
  void write_damaged(Bytes file, std::size_t offset, const Bytes& bytes) const {
    ASSERT_LE(offset + bytes.size(), file.size());
    std::ranges::copy(bytes, &file[offset]);
    folder_.write(path_.filename(), file);
  }

  TempFolder folder_;
  std::filesystem::path path_ = folder_ / "data";
  Tensor rows_ = make_picture(8, 8, 1, 4);
};

TEST_F(BadFuel, OtherFilesAreRefused) {
  FuelFile(path_).add("x", rows_).finish({});
  expect_refused("not in Fuel's H5PYDataset layout");
  EXPECT_ERROR(DataError, "not an HDF5 file", H5PYDataset(folder_.write("text", "some words")));
  EXPECT_ERROR(IoError, "missing: cannot open", H5PYDataset(folder_ / "missing"));
}

TEST_F(BadFuel, AnUnknownSplitOrSourceListsTheKnownOnes) {
  write_pets();
  EXPECT_ERROR(UsageError, "no split 'valid', only train and test",
               open(path_, {.split = "valid"}));
  EXPECT_ERROR(UsageError, "no split 'valid'", open(path_, {.split = "train+valid"}));
  EXPECT_ERROR(UsageError, "a name is missing", open(path_, {.split = "+test"}));
  EXPECT_ERROR(UsageError, "no source 'targets', only image_features",
               H5PYDataset(path_, {.split = "test"}, {"targets"}));
  EXPECT_ERROR(UsageError, "twice", H5PYDataset(path_, {}, {"targets", "targets"}));
}

TEST_F(BadFuel, SplitsMustFitTheSources) {
  const auto write = [&](const std::vector<SplitEntry>& entries) {
    FuelFile(path_)
        .add("x", rows_)
        .add("y", rows_)
        .add("high", Tensor(std::vector<std::int64_t>{0, 4}, {2}))
        .add("low", Tensor(std::vector<std::int64_t>{-1}, {1}))
        .finish(entries);
  };
  write({{"train", "x", 0, 5}});
  expect_refused("source 'x': split 'train': the range 0:5 is not within the 4 rows");
  write({{"train", "x", -1, -1, "high"}});
  expect_refused("the index 4 is not within the 4 rows");
  write({{"train", "x", -1, -1, "low"}});
  expect_refused("the index -1 is not within");
  write({{"train", "x", -1, -1, "y"}});
  expect_refused("indices must be a list of integers");
  write({{"train", "x", 0, 4}, {"train", "y", 0, 3}});
  expect_refused("source 'y': it has 3 examples, but 'x' has 4");
  write({{"train", "x", 0, 4}, {"train", "x", 0, 3}});
  expect_refused("lists the source 'x' twice");
  write({{"train", "z", 0, 4}});
  expect_refused("source 'z': the file has no array of that name");
  write({{.split = "train", .source = "x", .available = false}});
  expect_refused("has no source");
}

TEST_F(BadFuel, ShapesMustFitTheData) {
  const auto write = [&](std::vector<std::int64_t> lengths) {
    const Shape shape = {std::ssize(lengths) / 2, 2};
    FuelFile(path_)
        .add_sequences("x", {rows_[0], rows_[1]})
        .add_shapes("x", Tensor(std::move(lengths), shape))
        .finish({{"train", "x", 0, 2}});
  };
  write({8, 8, 8, 9});
  expect_refused("row 1 of");
  expect_refused("its shape (8, 9) disagrees with the 64 elements stored");
  write({8, 8, -8, -8});
  expect_refused("row 1 claims an axis of length -8");
  write({8, 8});
  expect_refused("scale 'shapes': it has 1 rows of the 2 needed");
}

TEST_F(BadFuel, UnsupportedTypesAndFiltersAreNamed) {
  FuelFile(path_)
      .add_records("x", 4)
      .add("y", rows_)
      .finish({{"train", "x", 0, 4}, {"train", "y", 0, 4}});
  expect_refused("source 'x': its type is not supported: the elements are records");
  EXPECT_EQ(H5PYDataset(path_, {}, {"y"}).size(), 4);
  FuelFile(path_)
      .add("x", rows_, {.chunk = {1, 8, 8}, .unknown_filter = true})
      .finish({{"train", "x", 0, 4}});
  expect_refused("(number 300)");
}

TEST_F(BadFuel, AbsurdSizesAllocateNothing) {
  constexpr std::int64_t many = std::int64_t{1} << 40;
  FuelFile(path_)
      .add("x", Tensor(DType::uint8, {0, many}), {.rows = 1})
      .finish({{"train", "x", 0, 1}});
  expect_refused("an example may have up to 1 GiB");
  FuelFile(path_)
      .add("x", Tensor(DType::uint8, {0, 1}), {.rows = many})
      .finish({{"train", "x", 0, many}});
  expect_refused("rows, more than a file of");
}

TEST_F(BadFuel, ACutOffFileIsRefusedEvenAfterOpening) {
  const std::size_t size = write_pets().size();
  {
    const Dataset opened = open(path_);
    resize_file(path_, size / 2);
    EXPECT_ERROR(IoError, "data: it has been written to since", load_all(opened));
  }
  expect_refused("the file is cut off");
}

TEST_F(BadFuel, MetadataThatLibhdf5WouldFollowOutOfBoundsIsRefused) {
  const Bytes file = read_file(FuelFile(path_)
                                   .add("x", Tensor(DType::int16, {4, 30}), {.compact = true})
                                   .add("y", Tensor(DType::float32, {4, 30}))
                                   .finish({{"train", "x", 0, 4}, {"train", "y", 0, 4}}));
  // A column's offset follows its padded name.
  write_damaged(file, find(file, {'s', 't', 'o', 'p', 0}) + 8, {0, 0, 0, 0x7F});
  expect_refused("its column 'stop' is damaged");
  // A type of 2 bytes, whose 16 bits start at bit 0.
  write_damaged(file, find(file, {2, 0, 0, 0, 0, 0, 16, 0}) + 6, {0xFF, 0xFF});
  expect_refused("source 'x': its type is damaged");
  // The place and width of a float's exponent, and then of its mantissa.
  write_damaged(file, find(file, {23, 8, 0, 23}) + 3, {0xFF});
  expect_refused("source 'y': its type is damaged");
  // The length of a row, and its limit.
  const Bytes axes = {4, 0, 0, 0, 0, 0, 0, 0, 30, 0, 0, 0, 0, 0, 0, 0};
  Bytes longer = file;
  longer.at(find(file, axes) + 9) = 1;
  write_damaged(longer, find(file, axes) + 25, {1});
  expect_refused("source 'x': its shape (4, 286) disagrees with the 240 bytes stored");
}

TEST_F(BadFuel, DamageToTheHeapNamesTheRow) {
  const Bytes file = write_pets();
  const std::size_t heap = find(file, {'G', 'C', 'O', 'L'});
  write_damaged(file, heap, {0});
  expect_refused("row 0 of");
  expect_refused("its signature is missing");
  write_damaged(file, heap + 8, Bytes(8, 0xFF));
  expect_refused("it goes past the end of the file");
  write_damaged(file, heap + 16, Bytes(16, 0));
  expect_refused("the example is not in it");
  write_damaged(file, heap + 24, Bytes(8, 0xFF));
  expect_refused("an object goes past its end");
  write_damaged(file, heap + 24, {0, 0});
  expect_refused("the example has another size there");
}

TEST_F(BadFuel, DamageToACompressedChunkIsFound) {
  for (const Shape& chunk : {Shape{4, 8, 8}, Shape{4, 4, 8}}) {
    const Bytes file = read_file(FuelFile(path_)
                                     .add("x", rows_, {.chunk = chunk, .deflate = true})
                                     .finish({{"train", "x", 0, 4}}));
    // What zlib's fastest level starts with.
    write_damaged(file, find(file, {0x78, 0x01}) + 40, {1, 2, 3});
    expect_refused(chunk[1] == 8 ? "its compressed chunk is damaged" : "libhdf5 cannot read it");
  }
}

TEST_F(BadFuel, AnyChangedByteGivesExamplesOrAnError) {
  const std::vector sequences = {rows_[0], rows_[1], rows_[2], rows_[3]};
  Random random(1, "damage", {});
  int refused = 0;
  for (const Hdf5Storage& storage : std::vector<Hdf5Storage>{
           {}, {.chunk = {2, 8, 8}, .deflate = true}, {.chunk = {2, 4, 4}, .checksum = true}}) {
    const Bytes file = read_file(FuelFile(path_)
                                     .add("x", rows_, storage)
                                     .add_ragged("y", sequences)
                                     .finish({{"train", "x", 0, 4}, {"train", "y", 0, 4}}));
    for (int changes = 0; changes < 20;) {
      const auto place = static_cast<std::size_t>(random.uniform() * file.size());
      if (file[place] == 0) continue;  // Most of a small file is unused.
      ++changes;
      write_damaged(file, place, {static_cast<std::uint8_t>(~file[place])});
      try {
        EXPECT_LE(load_all(open(path_)).size(), 4);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr(path_.native()));
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 10);
}

TEST_F(BadFuel, ACrashInLibhdf5IsAnError) {
  const Bytes file = read_file(FuelFile(path_).add("x", rows_).finish({{"train", "x", 0, 4}}));
  // The size of a column's type, of which libhdf5 copies as much as it is told.
  write_damaged(file, find(file, {'a', 'v', 'a', 'i', 'l', 'a', 'b', 'l', 'e', 0}) + 55, {0x7F});
  expect_refused("libhdf5 crashed while reading it");
}

TEST_F(BadFuel, AnEndlessLoopInLibhdf5IsAnErrorThatIsNotSkipped) {
  const Bytes file = read_file(FuelFile(path_)
                                   .add_ragged("x", {rows_[0], rows_[1]}, {.compact = true})
                                   .finish({{"train", "x", 0, 2}}));
  // libhdf5 steps through a heap by the sizes of its objects.
  write_damaged(file, find(file, {'G', 'C', 'O', 'L'}) + 16, Bytes(16, 0));
  const DataStream stream(open(path_), SequentialScheme{2}, {.on_error = OnError::skip});
  EXPECT_ERROR(IoError, "libhdf5 did not finish", Loader(stream).begin());
}

TEST_F(BadFuel, AFileThatIsOverwrittenUnderLibhdf5IsRefused) {
  FuelFile(path_).add("x", rows_, {.chunk = {2, 4, 4}}).finish({{"train", "x", 0, 4}});
  const Dataset opened = open(path_);
  last_write_time(path_, last_write_time(path_) + std::chrono::seconds(1));
  EXPECT_ERROR(IoError, "data: it has changed since it was opened", load_all(opened));
}

TEST_F(BadFuel, NoProcessOutlivesTheNeedForIt) {
  const auto has_child = [] { return waitpid(-1, nullptr, WNOHANG) >= 0; };
  write_pets();
  const Dataset contiguous = open(path_);
  EXPECT_FALSE(has_child());
  const auto other = folder_ / "other";
  FuelFile(other).add("x", rows_, {.chunk = {2, 4, 4}}).finish({{"train", "x", 0, 4}});
  std::optional chunked = open(other);
  EXPECT_TRUE(has_child());
  remove(other);
  EXPECT_EQ((*chunked)[3].at("x"), rows_[3]);
  chunked.reset();
  EXPECT_FALSE(has_child());
}

TEST_F(BadFuel, TheHostsErrorReporterIsNeitherCalledNorLost) {
  Bytes file = write_pets();
  file.resize(file.size() / 2);
  folder_.write("data", file);
  H5E_auto2_t usual = nullptr;
  void* usual_data = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &usual, &usual_data);
  int calls = 0;
  const auto count = [](hid_t /*stack*/, void* data) { return ++*static_cast<int*>(data); };
  H5Eset_auto2(H5E_DEFAULT, count, &calls);
  expect_refused("cut off");
  EXPECT_EQ(calls, 0);
  H5Fopen(path_.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  EXPECT_EQ(calls, 1);
  H5Eset_auto2(H5E_DEFAULT, usual, usual_data);
}

TEST(SharedLibrary, WhatIsMissingNamesTheDebianPackage) {
  using detail::SharedLibrary;
  EXPECT_ERROR(IoError, "flying needs libabsent.so.1, which the Debian package wings installs",
               SharedLibrary({"libabsent.so.1", "flying", "wings"}));
  const SharedLibrary zlib({"libz.so.1", "inflating", "zlib1g"});
  EXPECT_NE(zlib.find<const char*()>("zlibVersion")(), nullptr);
  EXPECT_ERROR(IoError, "package zlib1g", zlib.find<int>("absent"));
}

}  // namespace
}  // namespace headrace::testing
