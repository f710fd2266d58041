// A mask moves with its image, and keeps its class numbers.

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

/// Each pixel's mask is its level in the image.
Dataset segmented(DType mask_type) {
  const Tensor images = make_picture(12 * 20, 30, 1, 1).reshape({12, 1, 20, 30});
  const Tensor masks = transformed(images, Cast(mask_type)).reshape({12, 20, 30});
  return ArrayDataset({{"features", images}, {"targets", masks}});
}

Pipeline with_options(const std::string& call, const std::string& options) {
  return parse_pipeline(call + ", " + options + ")");
}

TEST(Masks, TakeTheImagesDrawsAndNearestWhileTheImageIsFiltered) {
  for (const std::string call :
       {"resize(13, 41", "minimum_image_dimensions(33, 33", "random_resized_crop(16, 16",
        "center_resized_crop(16, 16", "random_2d_rotation(1"}) {
    SCOPED_TRACE(call);
    const Dataset images =
        ArrayDataset({{"features", make_picture(12 * 20, 30, 1, 1).reshape({12, 1, 20, 30})}});
    const auto filtered = load_all(images, with_options(call, "resample=bicubic"));
    const auto nearest = load_all(images, with_options(call, "resample=nearest"));
    ASSERT_NE(filtered, nearest);
    for (const DType type : {DType::uint8, DType::int64}) {
      const auto both =
          load_all(segmented(type), with_options(call, "resample=bicubic, masks=targets") |
                                        Cast(DType::uint8, {{"targets"}}));
      for (std::size_t i = 0; i < both.size(); ++i) {
        EXPECT_EQ(both[i].sources[0], filtered[i].sources[0]);
        EXPECT_EQ(both[i].sources[1], nearest[i].sources[0][0]);
      }
    }
  }
}

TEST(Masks, FollowCropsFlipsAndPaddingAlsoForEvaluation) {
  const Pipeline moves = parse_pipeline(
      "pad(3, mode=reflect, masks=targets) | random_fixed_size_crop(15, 15, masks=targets) | "
      "random_flip(masks=targets) | random_resized_crop(9, 9, resample=nearest, masks=targets)");
  for (const Pipeline& pipeline : {moves, moves.for_evaluation()}) {
    for (const auto& [key, sources] : load_all(segmented(DType::uint8), pipeline)) {
      EXPECT_EQ(sources[0][0], sources[1]) << key;
    }
  }
}

TEST(Masks, HaveAFillOfTheirOwn) {
  for (const std::string call : {"pad(1", "random_2d_rotation(1, minimum_rotation=0.5"}) {
    const Pipeline pipeline = with_options(call, "fill=7, mask_fill=-100, masks=targets");
    const std::vector<Tensor> sources = load_all(segmented(DType::int64), pipeline)[0].sources;
    EXPECT_EQ(sources[0].values<std::uint8_t>()[0], 7);
    EXPECT_EQ(sources[1].values<std::int64_t>()[0], -100);
    EXPECT_ERROR(UsageError, "cannot fill 'targets: uint8 (20, 30)' with -100",
                 schema_after(segmented(DType::uint8), pipeline));
  }
}

TEST(Masks, AreLeftAloneByWhatChangesValues) {
  const Dataset dataset = segmented(DType::uint8);
  const Pipeline changes = parse_pipeline(
      "color_jitter(0.5) | gaussian_blur(3) | grayscale(3) | random_erasing(1) | normalize(1, 2) | "
      "channels_last");
  EXPECT_EQ(load_all(dataset, changes)[0].sources[1], load_all(dataset)[0].sources[1]);
}

TEST(Masks, OfAnotherSizeAreAnErrorAsSoonAsItShows) {
  const Pipeline crop = RandomResizedCrop(4, 4, {.masks = {"targets"}});
  const Tensor image = make_picture(8, 8, 1);
  EXPECT_ERROR(
      UsageError, "differ in size, and would not line up",
      schema_after(one_example({{"features", image}, {"targets", make_picture(8, 9, 1)}}), crop));
  for (const DType type : {DType::uint8, DType::int32}) {
    const auto ragged = [&](std::int64_t last_width) {
      const std::vector images = {make_picture(5, 6, 1), image};
      const std::vector masks = {Tensor(type, {5, 6}), Tensor(type, {8, last_width})};
      return ArrayDataset({{"features", RaggedTensor::from_rows(images)},
                           {"targets", RaggedTensor::from_rows(masks)}});
    };
    EXPECT_EQ(load_all(ragged(8), crop).size(), 2);
    EXPECT_ERROR(DataError, "row 1: random_resized_crop: 'features' is 8x8 and 'targets' is 8x9",
                 load_all(ragged(9), crop));
  }
  EXPECT_ERROR(UsageError, "did you mean 'targets'?",
               schema_after(segmented(DType::uint8), RandomFlip({.masks = {"target"}})));
}

}  // namespace
}  // namespace headrace::testing
