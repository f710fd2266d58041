#include <zlib.h>

#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using FileBytes = std::vector<std::uint8_t>;

FileBytes idx_bytes(std::uint8_t type, const std::vector<std::uint32_t>& shape,
                    const FileBytes& values) {
  FileBytes file = {0, 0, type, static_cast<std::uint8_t>(shape.size())};
  for (const std::uint32_t length : shape) {
    for (const int shift : {24, 16, 8, 0}) file.push_back(length >> shift);
  }
  for (const std::uint8_t value : values) file.push_back(value);
  return file;
}

class Idx : public ::testing::Test {
 protected:
  FileBytes gzipped(const FileBytes& plain) const {
    gzFile file = gzopen((folder_ / ".gzip").c_str(), "wb");
    gzwrite(file, plain.data(), plain.size());
    gzclose(file);
    return read_file(folder_ / ".gzip");
  }

  Dataset open_bytes(const FileBytes& file) const { return open(folder_.write("data", file)); }

  TempFolder folder_;
  FileBytes images_ = idx_bytes(0x08, {2, 2, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  FileBytes labels_ = idx_bytes(0x08, {2}, {2, 0});
};

TEST_F(Idx, PicturesGetAChannelAxisAndLabelsBecomeClasses) {
  const Dataset plain = IdxDataset(folder_.write("x", images_), folder_.write("y", labels_));
  EXPECT_EQ(plain.schema(),
            (Schema{{{"features", DType::uint8, {1, 2, 3}}, {"targets", DType::int64, {}}},
                    {"0", "1", "2"}}));
  const std::vector<Delivered> expected = {
      {"0", {Tensor(FileBytes{1, 2, 3, 4, 5, 6}, {1, 2, 3}), Tensor(std::vector{2L}, {})}},
      {"1", {Tensor(FileBytes{7, 8, 9, 10, 11, 12}, {1, 2, 3}), Tensor(std::vector{0L}, {})}}};
  EXPECT_EQ(load_all(plain), expected);
  EXPECT_EQ(load_all(IdxDataset(folder_.write("x", gzipped(images_)),
                                folder_.write("y", gzipped(labels_)))),
            expected);
}

TEST_F(Idx, EveryTypeIsReadAsBigEndian) {
  const auto value_of = [&](std::uint8_t type, const FileBytes& bytes) {
    return load_all(open_bytes(idx_bytes(type, {1, 1}, bytes))).at(0).sources.at(0);
  };
  EXPECT_EQ(value_of(0x08, {0xFE}), Tensor(FileBytes{254}, {1}));
  EXPECT_EQ(value_of(0x09, {0xFE}), Tensor(std::vector<std::int8_t>{-2}, {1}));
  EXPECT_EQ(value_of(0x0B, {0xFE, 0xFF}), Tensor(std::vector<std::int16_t>{-257}, {1}));
  EXPECT_EQ(value_of(0x0C, {1, 2, 3, 4}), Tensor(std::vector{0x01020304}, {1}));
  EXPECT_EQ(value_of(0x0D, {0x3F, 0xC0, 0, 0}), Tensor(std::vector{1.5F}, {1}));
  EXPECT_EQ(value_of(0x0E, {0xC0, 4, 0, 0, 0, 0, 0, 0}), Tensor(std::vector{-2.5}, {1}));
}

TEST_F(Idx, TargetsThatAreQuantitiesNameNoClasses) {
  const auto schema_with = [&](const FileBytes& targets) {
    return IdxDataset(folder_.write("x", images_), folder_.write("y", targets)).schema();
  };
  const Schema negative = schema_with(idx_bytes(0x09, {2}, {0xFF, 1}));
  EXPECT_TRUE(negative.classes.empty());
  const Schema floats = schema_with(idx_bytes(0x0D, {2}, FileBytes(8)));
  EXPECT_TRUE(floats.classes.empty());
  EXPECT_EQ(floats["targets"].dtype, DType::float32);
}

TEST_F(Idx, AFolderHasTrainAndTestAndAFileFindsItsLabels) {
  // "latest" has "test" in it.
  folder_.write("latest-train-images-idx3-ubyte.gz", gzipped(images_));
  folder_.write("latest-train-images-idx3-ubyte.gz.md5", "a checksum");
  folder_.write("latest-train-labels-idx1-ubyte.gz", gzipped(labels_));
  const auto test = folder_.write("t10k-images.idx3-ubyte", idx_bytes(0x08, {1, 1, 1}, {9}));
  folder_.write("t10k-labels.idx1-ubyte", idx_bytes(0x08, {1}, {1}));

  EXPECT_EQ(open(folder_.path()).size(), 2);
  const std::vector<Delivered> expected = {
      {"0", {Tensor(FileBytes{9}, {1, 1, 1}), Tensor(std::vector{1L}, {})}}};
  EXPECT_EQ(load_all(open(folder_.path(), {.split = "test"})), expected);
  EXPECT_EQ(load_all(open(test)), expected);
  EXPECT_EQ(open(test, {.classes = {"a", "b", "c"}}).schema().classes.size(), 3);
  EXPECT_ERROR(DataError, "the label 1 is not among the 1", open(test, {.classes = {"a"}}));
  EXPECT_ERROR(UsageError, "no split 'valid'", open(folder_.path(), {.split = "valid"}));

  folder_.write("other-train-images-idx3-ubyte", images_);
  EXPECT_ERROR(DataError, "several IDX data sets", open(folder_.path()));
}

TEST_F(Idx, AFileCutAnywhereIsADataErrorThatNamesIt) {
  for (const FileBytes& whole : {images_, gzipped(images_)}) {
    for (FileBytes cut = whole; !cut.empty();) {
      cut.pop_back();
      EXPECT_ERROR(DataError, "/data: ", open_bytes(cut)) << cut.size() << " of " << whole.size();
    }
  }
}

TEST_F(Idx, AHeaderThatDisagreesWithTheDataIsRefused) {
  const FileBytes huge = idx_bytes(0x0E, {0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFF}, {1});
  EXPECT_ERROR(DataError, "too short", open_bytes(huge));
  EXPECT_ERROR(DataError, "too short", open_bytes(gzipped(huge)));
  EXPECT_ERROR(DataError, "too short", open_bytes(gzipped(idx_bytes(0x08, {3}, {1, 2}))));
  EXPECT_ERROR(DataError, "more data than", open_bytes(idx_bytes(0x08, {1}, {1, 2})));
  EXPECT_ERROR(DataError, "it is empty", open_bytes(idx_bytes(0x08, {0, 28, 28}, {})));
  EXPECT_ERROR(DataError, "it is empty", open_bytes(idx_bytes(0x08, {9, 0}, {})));
}

TEST_F(Idx, DamageAndMismatchedFilesAreRefused) {
  FileBytes damaged = gzipped(images_);
  damaged[damaged.size() - 6] ^= 1;  // In the checksum.
  EXPECT_ERROR(DataError, "gzip data is damaged", open_bytes(damaged));

  const auto images = folder_.write("train-images-idx3-ubyte", images_);
  folder_.write("train-labels-idx1-ubyte", idx_bytes(0x08, {3}, {0, 1, 2}));
  EXPECT_ERROR(DataError, "3 labels for the 2 examples", open(folder_.path()));
  folder_.write("train-labels-idx1-ubyte", "<html>Not found</html>");
  EXPECT_ERROR(DataError, "train-labels-idx1-ubyte: it is not an IDX file", open(folder_.path()));
  EXPECT_ERROR(IoError, "absent: cannot open", IdxDataset(images, folder_ / "absent"));
}

}  // namespace
}  // namespace headrace::testing
