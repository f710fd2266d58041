#include <gtest/gtest.h>

#include "src/base/core/access.h"
#include "src/stream/description.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/pipelines.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

/// Each step's plain form in turn on the whole image, with no planner.
Tensor apply_plain_forms(const DataStream& stream, std::size_t position, Tensor image) {
  const detail::StreamDescription& description = *detail::Access::impl(stream);
  const std::stop_token never;
  const detail::PlacedExample example{
      *description.reader, position, description.options.seed, 0, position, never};
  for (const detail::PlacedStep* placed : description.segments[0].steps_for(0)) {
    const detail::StepCall call{example, placed->occurrence, placed->input};
    image = placed->as<detail::Step>()->apply(std::move(image), call);
  }
  return image;
}

/// `pictures` are the data set's, decoded.
void expect_fused_equals_plain(const Dataset& dataset, const std::vector<Tensor>& pictures,
                               const Pipeline& pipeline) {
  SCOPED_TRACE(to_string(pipeline));
  const DataStream stream = DataStream(dataset, SequentialScheme{.batch_size = 4}) | pipeline;
  const std::vector<Delivered> fused = run(stream, {.workers = 1});
  ASSERT_EQ(fused.size(), pictures.size());
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    ASSERT_EQ(fused[i].sources[0], apply_plain_forms(stream, i, pictures[i].clone())) << i;
  }
}

Tensor random_picture(Random& random, int channels = 3) {
  const auto height = static_cast<int>(random.integer(4, 70));
  const auto width = static_cast<int>(random.integer(4, 70));
  return make_picture(height, width, random(), channels);
}

TEST(Fusion, EqualsThePlainFormsOnRandomChainsSizesAndKindsOfJpeg) {
  Random random(1, "fusion of files", {});
  on_each_instruction_set([&] {
    const TempFolder folder;
    std::vector<Tensor> pictures;
    for (char name = 'a'; name <= 'l'; ++name) {
      JpegOptions options = random_jpeg_options(random);
      options.orientation = 0;
      const std::vector<std::uint8_t> file = encode_jpeg(random_picture(random), options);
      folder.write(name + std::string(".jpg"), file);
      pictures.push_back(decode_jpeg(file));
    }
    const Dataset dataset = open(folder.path());
    for (int trial = 0; trial < 30; ++trial) {
      expect_fused_equals_plain(dataset, pictures, random_chain(random));
    }
  });
}

TEST(Fusion, EqualsThePlainFormsOnTurnedPhotographs) {
  Random random(1, "fusion of turned files", {});
  const TempFolder folder;
  for (int orientation = 1; orientation <= 8; ++orientation) {
    folder.write(std::to_string(orientation) + ".jpg",
                 encode_jpeg(random_picture(random), {.orientation = orientation}));
  }
  const Dataset dataset = open(folder.path());
  std::vector<Tensor> upright;
  for (const Delivered& example : load_all(dataset)) upright.push_back(example.sources[0]);
  for (int trial = 0; trial < 40; ++trial) {
    expect_fused_equals_plain(dataset, upright, random_chain(random));
  }
}

TEST(Fusion, EqualsThePlainFormsOnArraysWithAnyNumberOfChannels) {
  Random random(1, "fusion of arrays", {});
  on_each_instruction_set([&] {
    for (const int channels : {1, 2, 3, 4, 5}) {
      const std::vector pictures = {random_picture(random, channels),
                                    random_picture(random, channels)};
      const ArrayDataset dataset({{"features", RaggedTensor::from_rows(pictures)}});
      for (int trial = 0; trial < 12; ++trial) {
        expect_fused_equals_plain(dataset, pictures, random_chain(random, channels));
      }
    }
  });
}

std::string plan_of(const Pipeline& pipeline) {
  const TempFolder folder;
  write_pets(folder, 2);
  return Loader(DataStream(open(folder.path()), SequentialScheme{}) | pipeline).profile().plan;
}

TEST(Planner, FusesAChainIntoOnePass) {
  EXPECT_THAT(plan_of(MinimumImageDimensions(256, 256) | RandomFixedSizeCrop(32, 32) |
                      ScaleAndShift(1.0 / 255, 0) | Flatten()),
              HasSubstr("features: fused(minimum_image_dimensions | random_fixed_size_crop | "
                        "scale_and_shift | flatten)\n"));
}

TEST(Planner, FusesResizedCropsPaddingRotationAndTheOrderOfAxes) {
  EXPECT_THAT(plan_of(RandomResizedCrop(8, 8) | Pad(2) | Random2DRotation() |
                      Normalize({1, 2, 3}, {4}) | ChannelsLast()),
              HasSubstr("features: fused(random_resized_crop | pad | random_2d_rotation | "
                        "normalize | channels_last)\n"));
}

TEST(Planner, FusesOnBothSidesOfAUsersFunction) {
  const Mapping mine([](Tensor image) { return image; }, {.name = "mine"});
  EXPECT_THAT(plan_of(Resize(16, 16) | mine | RandomFlip() | ScaleAndShift(2, 0)),
              HasSubstr("fused(resize), then mine, then fused(random_flip | scale_and_shift)"));
}

TEST(Planner, NeverMovesAPerPixelStepPastAnInterpolation) {
  EXPECT_THAT(plan_of(ScaleAndShift(2, 0) | Resize(16, 16)),
              HasSubstr("fused(scale_and_shift), then resize"));
}

}  // namespace
}  // namespace headrace::testing
