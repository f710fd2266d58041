// tests/samples/version-1.hrp stands for the packs that users have made. Every release must open
// it, so neither it nor the hash here may change.

#include <cstdlib>

#include <zlib.h>

#include "tests/support/fuel_file.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

constexpr std::size_t sample_examples = 9;

std::vector<Tensor> sample_files() {
  const auto jpeg = [](int height, int width, const JpegOptions& options) {
    return encode_jpeg(make_picture(height, width, height), options);
  };
  const std::vector<std::vector<std::uint8_t>> files = {
      jpeg(35, 540, {.quality = 30}),  // Two columns of tiles.
      jpeg(21, 37, {.across = 2, .down = 1, .quality = 100}),
      jpeg(37, 21, {.across = 1, .down = 2, .quality = 90, .progressive = true}),
      jpeg(17, 270, {.across = 1, .down = 1, .quality = 40, .restart_interval = 5}),
      jpeg(19, 45, {.color = JpegOptions::Color::grey}),
      jpeg(20, 30, {.orientation = 6}),
      jpeg(9, 12, {.color = JpegOptions::Color::cmyk}),
      plain_png(make_picture(8, 7, 1)),
      {'b', 'a', 'd'}};
  std::vector<Tensor> rows;
  rows.reserve(files.size());
  for (const auto& file : files) rows.emplace_back(file, Shape{std::ssize(file)});
  return rows;
}

Dataset sample_data(const TempFolder& folder) {
  std::vector<Tensor> masks;
  std::vector<Tensor> ids;
  std::vector<std::int64_t> labels;
  for (int row = 0; row < int{sample_examples}; ++row) {
    masks.push_back(row == 1 ? make_picture(61, 135, row, 2) : make_picture(4, 3 + row, row, 2));
    ids.emplace_back(std::vector<std::int32_t>(row % 4, -row), Shape{row % 4});
    labels.push_back(row % 3 % 2);
  }
  const std::vector<std::string> sources = {"encoded_images", "targets", "masks", "ids"};
  std::vector<SplitEntry> entries;
  entries.reserve(sources.size());
  for (const std::string& source : sources)
    entries.push_back({"train", source, 0, sample_examples});
  const std::filesystem::path path = FuelFile(folder / "sample.hdf5")
                                         .add_sequences("encoded_images", sample_files())
                                         .add("targets", Tensor(labels, {sample_examples}))
                                         .add_ragged("masks", masks)
                                         .add_sequences("ids", ids)
                                         .finish(entries);
  return H5PYDataset(path, {.classes = {"cat", "dog"}}, sources);
}

std::uint32_t crc_of_examples(const std::vector<Delivered>& examples) {
  uLong crc = 0;
  const auto add = [&](std::span<const std::byte> bytes) {
    if (!bytes.empty())
      crc = crc32(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  for (const Delivered& example : examples) {
    for (const Tensor& source : example.sources) {
      add(std::as_bytes(std::span(source.shape())));
      add(source.bytes());
    }
  }
  return crc;
}

TEST(PackSample, VersionOneStillGivesItsKeysClassesAndBytes) {
  const Dataset sample = open(sample_pack());
  const Schema schema{{{"encoded_images", DType::uint8, {3, varying, varying}},
                       {"targets", DType::int64, {}},
                       {"masks", DType::uint8, {2, varying, varying}},
                       {"ids", DType::int32, {varying}}},
                      {"cat", "dog"}};
  EXPECT_EQ(sample.schema(), schema);
  ASSERT_EQ(sample.size(), sample_examples);
  for (std::size_t row = 0; row < sample.size(); ++row) {
    EXPECT_EQ(sample.key(row), std::to_string(row));
  }
  const Dataset good = subset(sample, 0, sample_examples - 1);
  EXPECT_EQ(crc_of_examples(load_all(good)), 0x501a3f4a);
  EXPECT_EQ(crc_of_examples(load_all(good, CenterCrop(3, 3))), 0x2e1c632f);
  EXPECT_THAT(
      attempt_all(sample).back().error,
      HasSubstr("example 8: it was bad when packed: it is not a JPEG or PNG image; to leave it"));
}

/// With HEADRACE_NEW_SAMPLE set to a path, this keeps the pack, as the sample for a new version.
TEST(PackSample, HoldsTheDataThatItWasMadeFrom) {
  const TempFolder folder;
  const char* kept = secure_getenv("HEADRACE_NEW_SAMPLE");
  const std::filesystem::path path = kept != nullptr ? kept : folder / "sample.hrp";
  const Dataset data = sample_data(folder);
  EXPECT_EQ(pack(data, path, {.on_error = OnError::skip}).unindexed_images, 2);
  const auto good = [](const Dataset& all) { return load_all(subset(all, 0, all.size() - 1)); };
  EXPECT_EQ(good(open(path)), good(data));
  EXPECT_EQ(good(open(sample_pack())), good(data));
}

}  // namespace
}  // namespace headrace::testing
