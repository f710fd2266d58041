// What an annotation belongs to, and that it keeps its meaning through a pipeline.

#include "tests/support/errors.h"
#include "tests/transformers/annotated.h"

namespace headrace::testing {
namespace {

/// The centre crop of 8x8 from 16x16 removes the first.
Tensor corner_and_middle() {
  return boxes({0, 0, 2, 2, 4, 4, 12, 12});
}

/// (6, 7, 3), with every value another.
Tensor floats_with_channels_last() {
  std::vector<float> values(std::size_t{6} * 7 * 3);
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = index;
  return floats(values, {6, 7, 3});
}

TEST(Owners, BoxesThatAreDeclaredOrRenamedTakeTheirMasksAndPoints) {
  const Dataset dataset = one_example({{"image", make_picture(16, 16, 1)},
                                       {"bbox", corner_and_middle()},
                                       {"masks", make_picture(16, 16, 2, 2)},
                                       {"keypoints", floats({1, 1, 8, 9}, {2, 1, 2})}});
  for (const char* pipeline : {"declare(bbox, boxes) | center_crop(8, 8)",
                               "rename([bbox], [boxes]) | center_crop(8, 8)"}) {
    Example cropped = examples_after(dataset, pipeline)[0];
    EXPECT_EQ(cropped["masks"].shape(), (Shape{1, 8, 8})) << pipeline;
    EXPECT_EQ(cropped["keypoints"], floats({4, 5}, {1, 1, 2})) << pipeline;
  }
}

TEST(Owners, AreFoundByTheStemOfTheName) {
  Example cropped = examples_after(one_example({{"image", make_picture(16, 16, 1)},
                                                {"person_boxes", corner_and_middle()},
                                                {"person_labels", whole_numbers({1, 2})},
                                                {"car_boxes", boxes({4, 4, 12, 12, 0, 0, 2, 2})},
                                                {"car_labels", whole_numbers({30, 40})}}),
                                   "center_crop(8, 8)")[0];
  EXPECT_EQ(cropped["person_labels"], whole_numbers({2}));
  EXPECT_EQ(cropped["car_labels"], whole_numbers({30}));

  const Dataset numbered = one_example({{"image1", make_picture(16, 16, 1)},
                                        {"image2", make_picture(8, 8, 1)},
                                        {"boxes2", boxes({1, 1, 3, 3})}});
  EXPECT_EQ(examples_after(numbered, "resize(4, 4)")[0]["boxes2"], boxes({0.5, 0.5, 1.5, 1.5}));
}

TEST(Owners, ThatAreInDoubtAreAskedFor) {
  const Dataset dataset = one_example({{"left", make_picture(16, 16, 1)},
                                       {"right", make_picture(8, 8, 1)},
                                       {"boxes", boxes({1, 1, 3, 3})}});
  EXPECT_ERROR(UsageError, "cannot tell whether 'boxes' belongs to 'left' or to 'right'",
               schema_after(dataset, "resize(4, 4)"));
  EXPECT_EQ(examples_after(dataset, "declare(boxes, belongs_to=right) | resize(4, 4)")[0]["boxes"],
            boxes({0.5, 0.5, 1.5, 1.5}));
}

TEST(Owners, LabelsOfTwoAxesAreNotTakenForMasks) {
  const auto with_labels = [](const Tensor& labels) {
    return one_example(
        {{"image", make_picture(16, 16, 1)}, {"boxes", corner_and_middle()}, {"labels", labels}});
  };
  const Dataset column = with_labels(whole_numbers({3, 7}).reshape({2, 1}));
  EXPECT_EQ(examples_after(column, "center_crop(8, 8)")[0]["labels"],
            whole_numbers({7}).reshape({1, 1}));
  const Dataset one_hot = with_labels(whole_numbers({1, 0, 0, 0, 0, 1}).reshape({2, 3}));
  EXPECT_ERROR(UsageError, "cannot tell what 'labels", schema_after(one_hot, "resize(4, 4)"));
  EXPECT_EQ(examples_after(one_hot, "declare(labels, label) | center_crop(8, 8)")[0]["labels"],
            whole_numbers({0, 0, 1}).reshape({1, 3}));
}

TEST(Owners, CoordinatesOfUnknownFormAreNeverMovedAsAPictureOrLeftBehind) {
  const Tensor image = make_picture(16, 16, 1);
  const Dataset coco = one_example({{"image", image}, {"bbox", boxes({1, 2, 5, 7})}});
  EXPECT_ERROR(UsageError, "cannot tell what 'bbox",
               schema_after(coco, "random_flip(1, which_sources=[image, bbox])"));
  const Dataset face = one_example({{"image", image}, {"landmarks", floats({1, 2, 5, 7}, {4})}});
  EXPECT_ERROR(UsageError, "cannot tell what 'landmarks", schema_after(face, "random_flip(1)"));
  EXPECT_EQ(examples_after(face, "declare(landmarks, points) | random_flip(1)")[0]["landmarks"],
            floats({15, 2, 11, 7}, {4}));
}

TEST(Owners, TheOnlyLabelStandsForTheTargets) {
  const ArrayDataset dataset(
      {{"x", Tensor(DType::float32, {4, 2})}, {"label", whole_numbers({0, 0, 1, 1})}});
  const Split parts = split(dataset, {.valid_fraction = 0.5, .stratify = true});
  EXPECT_EQ(labels(parts.valid), whole_numbers({0, 1}));
}

TEST(Meaning, ValidationDataIsLaidOutAsTrainingDataIs) {
  const Dataset channels_last = one_example({{"image", floats_with_channels_last()}});
  for (const char* text :
       {"random_flip(1e-9) | flatten", "random_2d_rotation(1e-9) | flatten",
        "random_erasing(1e-9) | flatten", "sometimes(1e-9, random_flip(1)) | flatten"}) {
    const Pipeline training = parse_pipeline(text);
    const Pipeline read_back = parse_pipeline(to_string(training.for_evaluation()));
    EXPECT_EQ(examples_after(channels_last, read_back), examples_after(channels_last, training))
        << text;
  }
  const Dataset annotated = one_example({{"image", make_picture(8, 8, 1)},
                                         {"gt", make_picture(8, 8, 2)},
                                         {"boxes", boxes({1, 2, 5, 7})}});
  const Pipeline training = parse_pipeline(
      "pad(1) | convert_boxes(xywh) | random_flip(1e-9, masks=gt) | resize(5, 5) | "
      "scale_and_shift(2, 0)");
  EXPECT_EQ(examples_after(annotated, training.for_evaluation()),
            examples_after(annotated, training));
}

TEST(Meaning, PaddingIsKnownAfterTheChannelsHaveMoved) {
  const ArrayDataset dataset(
      {{"image", RaggedTensor::from_rows({floats_with_channels_last(),
                                          floats(std::vector<float>(120, 1), {8, 5, 3})})}});
  const auto images_after = [&](const char* pipeline) {
    return examples_after(dataset, pipeline)[0]["image"];
  };
  EXPECT_EQ(images_after("padding | normalize([1, 2, 3], 2)"),
            images_after("normalize([1, 2, 3], 2) | padding"));
}

TEST(Meaning, ASourceThatAFunctionGivesAnotherTypeKeepsIt) {
  const auto as_doubles = [](const std::string& name, Shape shape) {
    const auto widen = [name](Example example) {
      example[name] = transformed(example[name], Cast(DType::float64));
      return example;
    };
    return Mapping(widen, {.adds = {{name, DType::float64, std::move(shape)}}});
  };
  const Dataset dataset = one_example({{"image", make_picture(16, 16, 1)},
                                       {"gt", make_picture(16, 16, 2)},
                                       {"boxes", boxes({4, 4, 10, 12})}});
  const Pipeline declared = parse_pipeline("declare(gt, mask) | convert_boxes(xywh)");
  const Pipeline moves = parse_pipeline("random_flip(1) | resize(5, 5)");
  Example expected = examples_after(dataset, declared | moves)[0];
  expected["gt"] = transformed(expected["gt"], Cast(DType::float64));
  const Pipeline widened = as_doubles("gt", {3, 16, 16}) | as_doubles("boxes", {1, 4});
  EXPECT_EQ(examples_after(dataset, declared | widened | moves)[0], expected);

  const Dataset channels_last = one_example({{"image", floats_with_channels_last()}});
  EXPECT_EQ(
      examples_after(channels_last, as_doubles("image", {6, 7, 3}) | moves)[0]["image"].shape(),
      (Shape{3, 5, 5}));
}

/// A photograph that is stored as 20x400, with some annotations.
Dataset turned_with(int orientation, const std::vector<Source>& annotations) {
  Schema schema{{{"image", DType::uint8, {3, varying, varying}}}};
  Example example{
      {"image", file_tensor(encode_jpeg(make_picture(20, 400, 1), {.orientation = orientation}))}};
  for (const auto& [name, data] : annotations) {
    const auto& tensor = std::get<Tensor>(data);
    schema.sources.push_back({name, tensor.dtype(), tensor.shape()});
    if (name == "mask") schema.sources.back().shape = {1, varying, varying};
    example[name] = tensor;
  }
  return listed(schema, {example});
}

TEST(Meaning, AnUprightMaskBesideBoxesIsInDoubtAndOneDeclarationSettlesAll) {
  const Tensor upright = make_picture(400, 20, 2, 1);
  const Tensor point = floats({1, 11}, {1, 2});
  const Dataset dataset =
      turned_with(6, {{"mask", upright}, {"boxes", boxes({0, 0, 8, 6})}, {"points", point}});
  EXPECT_ERROR(DataError, "'mask' fits only the turned image", dataset[0]);
  Example settled = examples_after(dataset, "declare(mask, is_upright=true)")[0];
  EXPECT_EQ(settled["mask"], upright);
  EXPECT_EQ(settled["boxes"], boxes({0, 0, 8, 6}));
  EXPECT_EQ(settled["points"], point);
}

TEST(Meaning, ATurnIsNotRoundedToTheStoredType) {
  const Dataset dataset =
      turned_with(3, {{"boxes", Tensor(std::vector<std::uint8_t>{1, 2, 11, 8}, {1, 4})}});
  EXPECT_EQ(examples_after(dataset, "")[0]["boxes"], boxes({389, 12, 399, 18}));
  EXPECT_ERROR(DataError, "'boxes' no longer fits uint8", dataset[0]);
}

}  // namespace
}  // namespace headrace::testing
