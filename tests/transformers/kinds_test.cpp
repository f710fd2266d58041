// What a source is taken to be, and which transformers then change it.

#include "tests/support/errors.h"
#include "tests/support/packs.h"
#include "tests/transformers/annotated.h"

namespace headrace::testing {
namespace {

/// As the rule finds it for a source beside a photograph.
SourceKind kind_found(const SourceSpec& source) {
  const SourceSpec photograph{"photo", DType::uint8, {3, varying, varying}};
  return *listed({{photograph, source}}, {}).schema().sources[1].kind;
}

Dataset beside_an_image(const std::string& name, const Tensor& source) {
  return one_example({{"image", make_picture(8, 8, 1)}, {name, source}});
}

TEST(Kinds, ComeFromTheNameTypeAndShape) {
  using enum SourceKind;
  constexpr DType bytes = DType::uint8;
  constexpr DType real = DType::float32;
  constexpr DType whole = DType::int64;
  const std::vector<std::pair<SourceSpec, SourceKind>> cases = {
      {{"features", real, {28, 28}}, image},
      {{"features", real, {784}}, other},
      {{"right", bytes, {3, 9, 9}}, image},
      {{"right", real, {9, 9, 3}}, image},
      {{"seg.png", bytes, {3, 9, 9}}, mask},
      {{"image_mask", real, {9, 9}}, mask},
      {{"Mask2", whole, {9, 9}}, mask},
      {{"targets", bytes, {1, 9, 9}}, mask},
      {{"targets", real, {9, 9}}, unknown},
      {{"targets", bytes, {3, 9, 9}}, unknown},
      {{"depth.png", DType::uint16, {9, 9}}, depth},
      {{"depth", real, {}}, other},
      {{"gt_boxes", whole, {varying, 4}}, boxes},
      {{"box", real, {4}}, boxes},
      {{"boxes", real, {varying, 5}}, unknown},
      {{"bbox", real, {varying, 4}}, unknown},
      {{"box_labels", whole, {4}}, label},
      {{"fine_labels", whole, {}}, label},
      {{"y", real, {1}}, label},
      {{"keypoints", real, {17, 2}}, points},
      {{"keypoints", real, {17, 3}}, unknown},
      {{"txt", bytes, {varying}}, text},
      {{"gt", bytes, {9, 9}}, unknown},
      {{"weight", real, {}}, other},
      {{"video", bytes, {2, 3, 9, 9}}, other}};
  for (const auto& [source, kind] : cases) {
    EXPECT_EQ(to_string(kind_found(source)), to_string(kind)) << to_string(source);
  }
  EXPECT_EQ(one_example({{"gt", Tensor(bytes, {9, 9})}}).schema()["gt"].kind, image);
}

TEST(Kinds, AnAnnotationBelongsToTheImageThatItIsNamedAfterOrElseTheFirst) {
  const Tensor picture = make_picture(8, 8, 1);
  const Schema schema = one_example({{"left", picture},
                                     {"right", picture},
                                     {"right_mask", picture},
                                     {"disparity", picture},
                                     {"boxes", boxes({0, 0, 2, 2, 1, 1, 3, 3})},
                                     {"labels", whole_numbers({5, 6})},
                                     {"size", whole_numbers({8, 8})}})
                            .schema();
  EXPECT_EQ(schema["right_mask"].belongs_to, "right");
  EXPECT_EQ(schema["disparity"].belongs_to, "left");
  EXPECT_EQ(schema["labels"].belongs_to, "boxes");
  EXPECT_EQ(schema["size"].belongs_to, "");
}

TEST(Kinds, ValuesAndColorChangeOnlyImagesAndFeatures) {
  const Dataset dataset = one_example({{"image", make_picture(8, 8, 1)},
                                       {"features", floats({2}, {1})},
                                       {"label", scalar(1)},
                                       {"weight", floats({3}, {})},
                                       {"seg", make_picture(8, 8, 2, 1)},
                                       {"depth", floats(std::vector<float>(64, 7), {8, 8})},
                                       {"boxes", boxes({1, 2, 5, 7})}});
  Example expected = dataset[0];
  const Pipeline changes = parse_pipeline("color_jitter(0.5) | scale_and_shift(1/2, 0) | flatten");
  expected["image"] =
      examples_after(one_example({{"image", expected["image"]}}), changes)[0]["image"];
  expected["features"] = floats({1}, {1});
  EXPECT_EQ(examples_after(dataset, changes)[0], expected);
}

TEST(Kinds, WithoutImagesOrFeaturesTheOtherSourcesAreScaledButNoLabel) {
  const Dataset dataset = one_example({{"a", floats({2}, {1})}, {"y", floats({2}, {1})}});
  EXPECT_EQ(examples_after(dataset, "scale_and_shift(2, 0)")[0],
            (Example{{"a", floats({4}, {1})}, {"y", floats({2}, {1})}}));
}

TEST(Kinds, WhatCannotBeToldIsAnErrorUntilItIsDeclaredOrPassedOver) {
  const Dataset dataset = beside_an_image("gt", make_picture(8, 8, 2, 1));
  for (const char* pipeline : {"resize(4, 4)", "gaussian_blur(3)", "scale_and_shift(2, 0)"}) {
    EXPECT_ERROR(UsageError,
                 "cannot tell what 'gt: uint8 (1, 8, 8)' is; start the pipeline with declare(gt, ",
                 schema_after(dataset, pipeline));
  }
  const auto as_mask = examples_after(dataset, "resize(5, 5, masks=gt) | scale_and_shift(2, 0)");
  EXPECT_EQ(as_mask[0].at("gt"),
            transformed(dataset[0].at("gt"), Resize(5, 5, {.resample = Resample::nearest})));
  EXPECT_EQ(examples_after(dataset, "declare(gt, mask) | resize(5, 5) | scale_and_shift(2, 0)"),
            as_mask);
  EXPECT_EQ(examples_after(declare(dataset, "gt", {SourceKind::mask}),
                           "resize(5, 5) | scale_and_shift(2, 0)"),
            as_mask);
  for (const char* pipeline :
       {"declare(gt, other) | resize(5, 5)", "resize(5, which_sources=image)"}) {
    EXPECT_EQ(examples_after(dataset, pipeline)[0].at("gt"), dataset[0].at("gt"));
  }
}

TEST(Kinds, ADeclarationMustComeFirstAndSuitItsSource) {
  const Dataset dataset = beside_an_image("extra", whole_numbers({1, 2, 3}));
  for (const auto& [pipeline, error] : std::vector<std::pair<const char*, const char*>>{
           {"random_flip | declare(extra, label)", "must come first in the pipeline"},
           {"declare(extra, boxes)", "cannot be boxes, which are (count, 4) or (4)"},
           {"declare(extra, mask)", "expected (channel, height, width)"},
           {"declare(extra, box_format=xywh)", "box_format is for boxes"},
           {"declare(extra, belongs_to=imag)", "did you mean 'image'?"},
           {"decode(1, which_sources=extra)", "cannot hold image files"},
           {"decode(2)", "expected 1, 3 or 4 channels"}}) {
    EXPECT_ERROR(UsageError, error, schema_after(dataset, pipeline));
  }
}

TEST(Kinds, OutlastARenameUnlessTheNewNameSaysWhatAnImageIs) {
  const Dataset dataset = one_example({{"features", make_picture(8, 8, 1)},
                                       {"second", make_picture(8, 8, 2)},
                                       {"boxes", boxes({1, 2, 5, 7})}});
  const Schema schema = schema_after(dataset, "rename([features, second, boxes], [a, a_mask, b])");
  EXPECT_EQ(schema["a"].kind, SourceKind::image);
  EXPECT_EQ(schema["a_mask"].kind, SourceKind::mask);
  EXPECT_EQ(schema["b"].kind, SourceKind::boxes);
  EXPECT_EQ(schema["b"].belongs_to, "a");
}

TEST(Kinds, ADepthMapIsResampledAsItsImageIsAndItsBareCornersAreZero) {
  const Tensor levels = transformed(make_picture(8, 8, 2, 1), ScaleAndShift(200, 1));
  const Dataset dataset = beside_an_image("depth", transformed(levels, Cast(DType::uint16)));
  const Tensor depth =
      examples_after(dataset, "resize(5, 11) | pad(1, fill=9, mask_fill=255)")[0]["depth"];
  ASSERT_EQ(depth.dtype(), DType::uint16);
  const Tensor expected = transformed(levels, Resize(5, 11) | Pad(1));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    // Each of the two passes rounds.
    ASSERT_NEAR(depth.values<std::uint16_t>()[i], expected.values<float>()[i], 1) << i;
  }
}

TEST(Kinds, AMaskAtAnotherScaleCanBeResizedButNotCropped) {
  const Dataset dataset = beside_an_image("mask", make_picture(4, 4, 2, 1));
  EXPECT_EQ(examples_after(dataset, "resize(6, 6) | center_crop(2, 2)")[0]["mask"].shape(),
            (Shape{1, 2, 2}));
  EXPECT_ERROR(DataError, "'image' is 8x8 and 'mask' is 4x4, so they would not line up",
               examples_after(dataset, "center_crop(2, 2)"));
}

TEST(Kinds, AreKeptInAPack) {
  const TempFolder folder;
  const Dataset stored = beside_an_image("where", boxes({1, 2, 4, 5}));
  const Dataset declared =
      declare(stored, "where", {SourceKind::boxes, BoxFormat::xywh, "image", true});
  const Dataset from_pack = packed(declared, folder / "boxes.hrp");
  EXPECT_EQ(from_pack.schema(), declared.schema());
  EXPECT_NE(from_pack.schema(), stored.schema());
  EXPECT_EQ(from_pack[0], stored[0]);
  EXPECT_EQ(examples_after(from_pack, "random_flip(1)")[0]["where"], boxes({3, 2, 7, 7}));
}

TEST(ChannelsLastInput, OfAnyTypeGetsItsChannelsFirstWhenATransformerLooksAtThem) {
  for (const DType dtype : {DType::uint8, DType::float32, DType::float64}) {
    const Tensor first = transformed(make_picture(9, 11, 1), Cast(dtype));
    const Tensor last = transformed(first, ChannelsLast());
    for (const char* text : {"resize(5, 7)", "random_flip(1) | flatten", "gaussian_blur(3)",
                             "normalize([1, 2, 3], 4)", "sometimes(0, pad(1))", "channels_last"}) {
      const Pipeline pipeline = parse_pipeline(text);
      EXPECT_EQ(transformed(last, pipeline), transformed(first, pipeline)) << text;
    }
    EXPECT_EQ(transformed(last, ChannelsFirst()), first);
    EXPECT_EQ(transformed(last, Flatten()), last.reshape({9 * 11 * 3}));
  }
}

TEST(ChannelsLastInput, IsFoundAmongPicturesOfDifferentSizes) {
  const std::vector first = {make_picture(9, 11, 1), make_picture(7, 8, 2)};
  const std::vector last = {transformed(first[0], ChannelsLast()),
                            transformed(first[1], ChannelsLast())};
  EXPECT_EQ(load_all(ArrayDataset({{"features", RaggedTensor::from_rows(last)}}), Resize(5, 5)),
            load_all(ArrayDataset({{"features", RaggedTensor::from_rows(first)}}), Resize(5, 5)));
}

TEST(NormalizeOnBytes, WithMeansForFractionsIsAnErrorWithTheRemedy) {
  const Dataset dataset = one_example({{"features", make_picture(8, 8, 1)}});
  const std::string normalize = "normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])";
  for (const std::string before : {"", "cast(float32) | resize(4, 4) | gaussian_blur(3) | "}) {
    EXPECT_ERROR(UsageError, "holds bytes, from 0 to 255; put scale_and_shift(1/255, 0) before it",
                 schema_after(dataset, parse_pipeline(before + normalize)));
  }
  for (const std::string& fine :
       {"scale_and_shift(1/255, 0) | " + normalize, std::string("normalize(127.5, 127.5)"),
        std::string("normalize(0, 255)")}) {
    EXPECT_EQ(schema_after(dataset, parse_pipeline(fine))["features"].dtype, DType::float32);
  }
}

TEST(PaddedSources, KeepTheirFillingUnderLaterTransformers) {
  const std::vector pictures = {make_picture(5, 8, 1), make_picture(7, 6, 2)};
  const ArrayDataset dataset({{"features", RaggedTensor::from_rows(pictures)}});
  for (const auto& [values, layout] : std::vector<std::pair<std::string, std::string>>{
           {"scale_and_shift(2, -1)", "cast(float32)"},
           {"normalize([1, 2, 3], 4)", "channels_last"},
           {"color_jitter([1.5, 1.5])", "random_flip(1)"},
           {"grayscale", "flatten"}}) {
    const auto after = [&](const auto&... steps) {
      return examples_after(dataset, (parse_pipeline(steps) | ...));
    };
    const auto expected = after(values, "padding(9)", layout);
    EXPECT_EQ(after("padding(9)", values, layout), expected) << values;
    if (values.starts_with("scale")) {
      for (const std::string other : {"flatten", "channels_last", "random_flip(1)"}) {
        EXPECT_EQ(after("padding(9)", other, values), after(values, "padding(9)", other)) << other;
      }
    }
  }
}

TEST(Mixes, BlendTheOnlyLabelWhateverItsNameAndRefuseWhatTheyWouldLeaveBehind) {
  const Tensor images =
      transformed(make_picture(16, 8, 1, 1), Cast(DType::float32)).reshape({2, 8, 8});
  const Tensor numbers = whole_numbers({0, 1});
  const auto with = [&](const std::string& name, const Tensor& source) {
    return ArrayDataset({{"features", images}, {name, source}});
  };
  EXPECT_EQ(load_all(with("label", numbers), Mixup({.classes = 2})),
            load_all(with("targets", numbers), Mixup({.classes = 2})));
  for (const char* mix : {"cut_mix", "mixup"}) {
    for (const Example& example : examples_after(with("mask", images.clone()), mix)) {
      EXPECT_EQ(example.at("mask"), example.at("features"));
    }
  }
  EXPECT_ERROR(UsageError, "mixup: it cannot mix 'mask",
               schema_after(with("mask", Tensor(DType::uint8, {2, 8, 8})), "mixup"));
  EXPECT_ERROR(UsageError, "cut_mix: it cannot mix 'box",
               schema_after(with("box", Tensor(DType::float32, {2, 4})), "cut_mix"));
}

}  // namespace
}  // namespace headrace::testing
