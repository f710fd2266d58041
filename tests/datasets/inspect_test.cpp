#include <cmath>
#include <limits>
#include <sstream>

#include "src/codecs/codecs.h"
#include "tests/support/errors.h"
#include "tests/support/fuel_file.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

class Inspect : public ::testing::Test {
 protected:
  Inspect() {
    folder_.write("a/1.jpg", encode_jpeg(make_picture(16, 40, 1)));
    folder_.write("a/2.jpg", encode_jpeg(make_picture(20, 50, 2), {.orientation = 6}));
    folder_.write("b/3.jpg", detail::encode_png(std::vector<std::uint8_t>(3 * 30 * 7), {30, 7}));
    folder_.write("b/4.jpg", "");
  }

  static void expect_the_good_images(const InspectReport& report) {
    EXPECT_EQ(report.examples, 4);
    EXPECT_THAT(report.classes, ElementsAre("a", "b"));
    EXPECT_THAT(report.examples_per_class, ElementsAre(2, 1));
    const SourceReport& images = report.sources.at(0);
    EXPECT_EQ(images.smallest, (Shape{3, 16, 7}));
    EXPECT_EQ(images.median, (Shape{3, 30, 20}));
    EXPECT_EQ(images.largest, (Shape{3, 50, 40}));
    EXPECT_THAT(images.formats, ElementsAre(Pair("JPEG", 2), Pair("PNG", 1)));
    EXPECT_EQ(images.reoriented, 1);
  }

  TempFolder folder_;
};

TEST_F(Inspect, AFolderAndItsPackGiveTheSameCountsAndUprightSizes) {
  const InspectReport report = inspect(open(folder_.path()));
  expect_the_good_images(report);
  EXPECT_THAT(report.bad, ElementsAre(FieldsAre("b/4.jpg", "the file is empty")));

  pack(open(folder_.path()), folder_ / "all.hrp", {.on_error = OnError::skip});
  const InspectReport packed = inspect(open(folder_ / "all.hrp"), {.workers = 1});
  expect_the_good_images(packed);
  EXPECT_THAT(packed.bad, ElementsAre(FieldsAre("b/4.jpg", HasSubstr("the file is empty"))));
}

TEST_F(Inspect, ImagesLargerThanTheBudgetAreStillRead) {
  expect_the_good_images(inspect(open(folder_.path()), {.memory_budget = 1024}));
  EXPECT_ERROR(UsageError, "budget", inspect(open(folder_.path()), {.memory_budget = 1}));
}

TEST_F(Inspect, AFailedReadIsOneBadExample) {
  const auto storage = std::make_shared<WatchedStorage>();
  storage->before_read = [](const std::filesystem::path& path, std::uint64_t, std::size_t) {
    if (path.filename() == "1.jpg") throw IoError("the disk is on fire");
  };
  const InspectReport report = inspect(open(folder_.path(), {.storage = storage}));
  EXPECT_THAT(report.bad, ElementsAre(FieldsAre("a/1.jpg", "the disk is on fire"),
                                      FieldsAre("b/4.jpg", "the file is empty")));
}

TEST_F(Inspect, ProgressIsToldAndCanEndIt) {
  std::vector<std::size_t> told;
  const auto on_progress = [&](std::size_t done) {
    told.push_back(done);
    if (done == 3) throw DataError("enough");
  };
  EXPECT_ERROR(DataError, "enough", inspect(open(folder_.path()), {.on_progress = on_progress}));
  EXPECT_THAT(told, ElementsAre(1, 2, 3));
}

TEST_F(Inspect, FuelsFilesArraysAndEmptyDataAreReported) {
  const std::vector images = {make_picture(5, 9, 1), make_picture(7, 6, 2), make_picture(2, 2, 3)};
  const InspectReport fuel = inspect(open(write_fuel_pets(folder_ / "pets.hdf5", images, 2)));
  EXPECT_EQ(fuel.sources.at(0).largest, (Shape{3, 7, 9}));
  EXPECT_THAT(fuel.sources.at(0).formats, IsEmpty());
  EXPECT_THAT(fuel.examples_per_class, ElementsAre(1, 1));

  const InspectReport arrays = inspect(numbers(5));
  EXPECT_EQ(arrays.examples, 5);
  EXPECT_THAT(arrays.bad, IsEmpty());
  EXPECT_EQ(inspect(subset(numbers(5), 0, 0)).sources.size(), 2);
}

TEST(InspectReport, OfManyClassesTheRarestAndTheCommonestAreListed) {
  InspectReport report;
  for (std::size_t label = 0; label < 100; ++label) {
    report.classes.push_back("class" + std::to_string(label));
    report.examples_per_class.push_back(100 - label);
  }
  const std::string text = (std::ostringstream() << report).str();
  EXPECT_THAT(text, HasSubstr("classes: 100"));
  EXPECT_THAT(text, HasSubstr("1  class99\n"));
  EXPECT_THAT(text, HasSubstr("100  class0\n"));
  EXPECT_THAT(text, Not(HasSubstr("class50")));
}

class ContactSheet : public ::testing::Test {
 protected:
  using Color = std::array<int, 3>;

  static DataStream stream_of(std::vector<Source> sources, std::vector<std::string> classes = {}) {
    return {ArrayDataset(std::move(sources), {std::move(classes)}), SequentialScheme{2}};
  }

  detail::ImageView draw(const DataStream& stream, const ContactSheetOptions& options = {}) {
    return detail::decode_png(contact_sheet(stream, options), scratch_).samples;
  }

  /// The pixel at a place within the first cell.
  static Color color_at(const detail::ImageView& sheet, int row, int column) {
    const std::uint8_t* pixel = sheet.at(0, 29 + row, 8 + column);
    return {pixel[0], pixel[1], pixel[2]};
  }

  /// One image of 2x2: red, green, blue and black.
  Tensor corners_{std::vector<std::uint8_t>{255, 0, 0, 0, 0, 255, 0, 0, 0, 0, 255, 0},
                  {1, 3, 2, 2}};
  detail::Budget budget_{std::numeric_limits<std::size_t>::max()};
  detail::Scratch scratch_{budget_, detail::Use::scratch};
};

TEST_F(ContactSheet, ScaledAndFlattenedImagesLookAsTheyDid) {
  for (const char* text : {"", "scale_and_shift(1/255, 0) | flatten", "flatten | cast(int32)",
                           "resize(300, 300, nearest) | scale_and_shift(0.02, -2.5)"}) {
    const auto sheet = draw(stream_of({{"features", corners_}}) | parse_pipeline(text));
    EXPECT_EQ(color_at(sheet, 0, 0), (Color{255, 0, 0})) << text;
    EXPECT_EQ(color_at(sheet, 63, 64), (Color{0, 255, 0})) << text;
    EXPECT_EQ(color_at(sheet, 64, 63), (Color{0, 0, 255})) << text;
    EXPECT_EQ(color_at(sheet, 127, 127), (Color{0, 0, 0})) << text;
  }
}

TEST_F(ContactSheet, FractionsAreNotStretchedAndWhatIsNotFiniteStandsOut) {
  const Tensor grey(std::vector<float>{0.2F, 0.4F, NAN, INFINITY}, {1, 2, 2});
  const auto sheet = draw(stream_of({{"features", grey}}));
  EXPECT_EQ(color_at(sheet, 0, 0), (Color{51, 51, 51}));
  EXPECT_EQ(color_at(sheet, 127, 0), (Color{255, 0, 255}));
  EXPECT_EQ(color_at(sheet, 127, 127), (Color{255, 0, 255}));
}

TEST_F(ContactSheet, TheSourceIsTheFirstWithImagesOrTheOneNamed) {
  const DataStream stream = stream_of({{"weights", Tensor(DType::float32, {1, 5})},
                                       {"photo", corners_},
                                       {"channels_last", corners_.reshape({1, 2, 2, 3})}});
  EXPECT_EQ(color_at(draw(stream), 127, 0), (Color{0, 0, 255}));
  EXPECT_EQ(color_at(draw(stream, {.source = "channels_last"}), 0, 127), (Color{0, 0, 255}));
  EXPECT_ERROR(UsageError, "got 'weights: float32 (5)'", draw(stream, {.source = "weights"}));
  EXPECT_ERROR(UsageError, "photos", draw(stream, {.source = "photos"}));
}

TEST_F(ContactSheet, TheOptionsDecideItsSize) {
  const DataStream stream = stream_of({{"features", Tensor(DType::uint8, {60, 1, 3, 3})}});
  EXPECT_EQ(draw(stream).size, (detail::Size{29 + 6 * 165, 8 + 8 * 136}));
  EXPECT_EQ(draw(stream, {.examples = 21, .columns = 10, .cell_size = 40}).size,
            (detail::Size{29 + 3 * 77, 8 + 10 * 48}));
  EXPECT_ERROR(UsageError, "1 to 4096 examples", draw(stream, {.examples = 0}));
  EXPECT_ERROR(UsageError, "1 or more columns", draw(stream, {.columns = 0}));
  EXPECT_ERROR(UsageError, "cell_size", draw(stream, {.cell_size = 100000}));
  EXPECT_ERROR(UsageError, "budget", draw(stream, {.loader = {.memory_budget = 1}}));
}

TEST_F(ContactSheet, MasksAreTintedAndBoxesOutlined) {
  const Tensor black(DType::uint8, {1, 3, 2, 2});
  const Tensor mask(std::vector<std::uint8_t>{0, 0, 0, 1}, {1, 2, 2});
  const Tensor boxes(std::vector<float>{0, 0, 1, 1}, {1, 1, 4});
  const auto sheet = draw(stream_of({{"features", black}, {"mask", mask}, {"boxes", boxes}}));
  EXPECT_EQ(color_at(sheet, 100, 100), (Color{106, 47, 0}));
  EXPECT_EQ(color_at(sheet, 63, 30), (Color{213, 94, 0}));
  EXPECT_EQ(color_at(sheet, 30, 63), (Color{213, 94, 0}));
  EXPECT_EQ(color_at(sheet, 30, 30), (Color{0, 0, 0}));
  EXPECT_EQ(color_at(sheet, 64, 30), (Color{0, 0, 0}));
}

TEST_F(ContactSheet, ACaptionHasTheExamplesOwnClass) {
  const auto labelled = [&](std::vector<std::string> classes) {
    const Tensor label(std::vector<std::int64_t>{1}, {1});
    return contact_sheet(
        stream_of({{"features", corners_}, {"targets", label}}, std::move(classes)));
  };
  EXPECT_EQ(labelled({"cat", "dog"}), labelled({"ant", "dog"}));
  EXPECT_NE(labelled({"cat", "dog"}), labelled({"cat", "fox"}));
  EXPECT_EQ(labelled({"a", "犬"}), labelled({"a", "\x01"}));
  EXPECT_EQ(labelled({"a", std::string(99, 'b')}), labelled({"a", std::string(999, 'b')}));
}

}  // namespace
}  // namespace headrace::testing
