#include <optional>

#include <fmt/format.h>

#include "datasets/archive/braces.h"
#include "src/base/core/access.h"
#include "src/stream/reader.h"
#include "tests/support/archives.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

/// Every key, class and stored byte of a file's data set, undecoded; nothing if it is refused.
std::optional<std::string> contents_unless_refused(const std::filesystem::path& path) {
  using namespace detail;
  // Nothing in these small files may ask for more.
  Budget budget(std::size_t{1} << 20);
  Scratch scratch(budget, Use::scratch);
  std::string all;
  try {
    const Dataset dataset = open(path);
    for (const std::string& name : dataset.schema().classes) all += name;
    for (std::size_t index = 0; index < dataset.size(); ++index) {
      all += dataset.key(index);
      std::size_t source = 0;
      for (const SourceSpec& spec : dataset.schema().sources) {
        const Record record = Access::impl(dataset)->fetch_whole(index, source++, scratch);
        if (const auto* image = std::get_if<EncodedImage>(&record)) {
          all.append(image->bytes.begin(), image->bytes.end());
        } else {
          all.append(reinterpret_cast<const char*>(std::get<ArrayRecord>(record).data),
                     byte_count(spec.dtype, spec.shape));
        }
      }
    }
  } catch (const DataError& error) {
    EXPECT_THAT(error.what(), HasSubstr(path.native()));
    return std::nullopt;
  }
  return all;
}

class Archive : public ::testing::Test {
 protected:
  /// Flips bits at every `step`th byte in turn, and cuts the file off there.
  void expect_no_misreading(const std::string& file, std::size_t step = 1) const {
    const auto expected = contents_unless_refused(folder_.write("data", file));
    ASSERT_TRUE(expected);
    for (std::size_t at = 0; at < file.size(); at += step) {
      std::string changed = file;
      changed[at] ^= 1 << at % 8;
      // Any shorter, a tar file is just a path, and so a list of images.
      const std::size_t length = std::max<std::size_t>(at, 12);
      for (const std::string& damaged : {changed, file.substr(0, length)}) {
        const auto contents = contents_unless_refused(folder_.write("data", damaged));
        ASSERT_EQ(contents.value_or(*expected), *expected) << "at byte " << at;
      }
    }
  }

  TempFolder folder_;
  std::string rows_ = npy_bytes("<i2", "(2, 9)", "the elements of two rows of 9 shorts");
  std::string labels_ = npy_bytes("|u1", "(2,)", "\1\0"s);
};

TEST_F(Archive, ADamagedZipIsRefusedOrReadsAsBefore) {
  expect_no_misreading(zip_bytes({{"cat/1.jpg", "first"}, {"dog/2.jpg", std::string(99, 'x')}}));
}

TEST_F(Archive, ADamagedNpzIsRefusedOrReadsAsBefore) {
  expect_no_misreading(zip_bytes({{"x.npy", rows_}, {"y.npy", labels_}}));
}

TEST_F(Archive, ADamagedTarHeaderIsRefusedOrReadsAsBefore) {
  // Tar has no checksum of a member's contents, so these have none.
  expect_no_misreading(tar_bytes({{"cat/1.jpg", ""}, {"dog/2.jpg", ""}, {"dog/3.jpg", ""}}), 3);
}

TEST_F(Archive, ExtraFieldsOfAShardArriveAsBytes) {
  const auto shard = folder_.write(
      "shard", tar_bytes({{"a.npy", labels_}, {"a.TXT", "hi"}, {"b.npy", labels_}, {"b.txt", ""}}));
  EXPECT_EQ(WebDataset({shard}).schema(), (Schema{{{"features", DType::uint8, {2}}}}));
  const Dataset dataset = WebDataset({shard, shard}, {}, {"txt"});
  const std::vector<Delivered> examples = load_all(dataset);
  ASSERT_EQ(examples.size(), 4);
  EXPECT_EQ(examples[2].sources.at(1), Tensor(std::vector<std::uint8_t>{'h', 'i'}, {2}));
  EXPECT_EQ(examples[3].sources.at(1).shape(), Shape{0});
  pack(dataset, folder_ / "pack");
  EXPECT_EQ(load_all(open(folder_ / "pack")), examples);
  EXPECT_ERROR(UsageError, "shard/a: it has no field 'json'", WebDataset({shard}, {}, {"json"}));
  EXPECT_ERROR(UsageError, "there are no shards", WebDataset(std::vector<std::filesystem::path>()));
}

TEST(ShardPattern, StandsForTheNamesThatAShellGives) {
  using detail::expand_braces;
  using ::testing::ElementsAre;
  EXPECT_THAT(expand_braces("{a,}-{x}{10..9}.tar"),
              ElementsAre("a-{x}10.tar", "a-{x}9.tar", "-{x}10.tar", "-{x}9.tar"));
  EXPECT_THAT(expand_braces("{0..01}"), ElementsAre("00", "01"));
  EXPECT_THAT(expand_braces("{099..100}"), ElementsAre("099", "100"));
  EXPECT_THAT(expand_braces("{7..7}{"), ElementsAre("7{"));
}

TEST_F(Archive, ClassesNumberAShardsNamedLabels) {
  const auto shard = folder_.write("shard", tar_bytes({{"a.npy", labels_}, {"a.cls", "dog"}}));
  EXPECT_EQ(load_all(open(shard, {.classes = {"cat", "dog"}})).at(0).sources.at(1),
            Tensor(std::vector{1L}, {}));
  EXPECT_ERROR(DataError, "shard/a: unknown class 'dog'", open(shard, {.classes = {"cat"}}));
}

TEST_F(Archive, NpyFilesOfAnyNameMakeAPairAndClassesNameItsLabels) {
  const auto rows = folder_.write("a", rows_);
  const auto labels = folder_.write("b", labels_);
  const Dataset dataset = NpyDataset(rows, labels, {.classes = {"off", "on"}});
  EXPECT_EQ(
      dataset.schema(),
      (Schema{{{"features", DType::int16, {9}}, {"targets", DType::int64, {}}}, {"off", "on"}}));
  EXPECT_EQ(load_all(dataset).at(0).sources.at(1), Tensor(std::vector{1L}, {}));
  EXPECT_FALSE(NpyDataset(rows).schema().contains("targets"));
  EXPECT_ERROR(DataError, "the label 1 is not among", NpyDataset(rows, labels, {.classes = {"x"}}));
}

TEST_F(Archive, RowsAreReadThroughTheStorageAsTheyAreNeeded) {
  const auto storage = std::make_shared<WatchedStorage>();
  for (const std::string& file :
       {rows_, zip_bytes({{"x.npy", rows_}}), tar_bytes({{"a.npy", labels_}, {"b.npy", labels_}}),
        std::string(std::size_t{2} * 3073, '\1')}) {
    const Dataset dataset = open(folder_.write("data", file), {.storage = storage});
    storage->reads = 0;
    Loader loader(DataStream(subset(dataset, 0, 2), SequentialScheme{.batch_size = 2}));
    EXPECT_EQ(take_epoch(loader).size(), 2);
    EXPECT_GE(storage->reads, 2);
  }
}

TEST_F(Archive, BlockShufflingReadsAShardsNeighboursTogether) {
  ArchivedFiles files;
  for (int i = 0; i < 256; ++i) {
    files.emplace_back(fmt::format("{}.npy", i), npy_bytes("|u1", "(3,)", fmt::format("{:3}", i)));
    files.emplace_back(fmt::format("{}.cls", i), "1");
  }
  const auto shard = folder_.write("shard", tar_bytes(files));
  const auto storage = std::make_shared<WatchedStorage>();
  const Dataset dataset = open(shard, {.storage = storage});
  storage->reads = 0;
  const std::vector<Delivered> examples =
      run(DataStream(dataset, BlockShuffledScheme{.batch_size = 16, .blocks_mixed = 2}));
  EXPECT_LT(storage->reads, 128);
  EXPECT_THAT(examples, ::testing::UnorderedElementsAreArray(load_all(open(shard))));
}

TEST_F(Archive, CifarsClassesHaveItsNamesAndItsSuperclassesSelectTheCoarseLabels) {
  std::string fine;
  std::string coarse;
  std::vector<std::string> groups;
  for (int label = 0; label < 100; ++label) fine += fmt::format("kind, {}\n", label);
  for (int label = 0; label < 20; ++label) {
    coarse += groups.emplace_back(fmt::format("group {}", label)) + '\n';
  }
  folder_.write("fine_label_names.txt", fine);
  folder_.write("coarse_label_names.txt", coarse);
  folder_.write("train.bin", "\4\x13" + std::string(3072, 'x'));
  EXPECT_EQ(open(folder_.path()).schema().classes.at(19), "kind, 19");
  EXPECT_EQ(load_all(open(folder_.path())).at(0).sources.at(1), Tensor(std::vector{19L}, {}));
  EXPECT_EQ(load_all(open(folder_.path(), {.classes = groups})).at(0).sources.at(1),
            Tensor(std::vector{4L}, {}));
}

}  // namespace
}  // namespace headrace::testing
