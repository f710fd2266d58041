// Boxes and points follow their image, and a box takes its labels with it.

#include <algorithm>
#include <cmath>

#include "tests/support/errors.h"
#include "tests/support/packs.h"
#include "tests/transformers/annotated.h"

namespace headrace::testing {
namespace {

Dataset with_boxes(const Tensor& numbers, const std::string& name = "boxes") {
  return one_example({{"image", make_picture(16, 20, 1)}, {name, numbers}});
}

Tensor boxes_after(const Tensor& numbers, const char* pipeline) {
  return examples_after(with_boxes(numbers), pipeline)[0].at("boxes");
}

TEST(Boxes, AreMappedThroughEachGeometricTransformer) {
  const Tensor box = boxes({1, 2, 5, 7});
  EXPECT_EQ(boxes_after(box, "random_flip(1)"), boxes({15, 2, 19, 7}));
  EXPECT_EQ(boxes_after(box, "random_flip(1, direction=vertical)"), boxes({1, 9, 5, 14}));
  EXPECT_EQ(boxes_after(box, "resize(8, 40)"), boxes({2, 1, 10, 3.5}));
  EXPECT_EQ(boxes_after(box, "pad(1, 2, 3, 4)"), boxes({4, 3, 8, 8}));
  EXPECT_EQ(boxes_after(box, "center_crop(14, 16)"), boxes({0, 1, 3, 6}));
  EXPECT_EQ(boxes_after(box, "center_resized_crop(8, 8)"), boxes({0, 1, 1.5, 3.5}));
}

TEST(Boxes, KeepAFixedShapeUnlessACropMayRemoveSome) {
  EXPECT_EQ(
      schema_after(with_boxes(boxes({1, 2, 5, 7})), "resize(8, 8) | random_flip")["boxes"].shape,
      (Shape{1, 4}));
  EXPECT_EQ(schema_after(with_boxes(boxes({1, 2, 5, 7})), "center_crop(8, 8)")["boxes"].shape,
            (Shape{varying, 4}));
  EXPECT_EQ(boxes_after(floats({1, 2, 3, 3}, {4}), "center_crop(8, 8)"), floats({0, 0, 0, 0}, {4}));
}

TEST(Boxes, ThatACropRemovesTakeAllTheirRowsWithThem) {
  const Schema schema{{{"image", DType::uint8, {3, 16, 20}},
                       {"boxes", DType::int64, {varying, 4}},
                       {"labels", DType::int64, {varying}},
                       {"area", DType::float32, {varying}},
                       {"masks", DType::uint8, {varying, varying, varying}},
                       {"keypoints", DType::float32, {varying, 1, 2}},
                       {"scene_label", DType::int64, {}}}};
  const Tensor masks = make_picture(16, 20, 2, 3);
  const Example three{
      {"image", make_picture(16, 20, 1)},
      {"boxes", whole_numbers({7, 5, 9, 9, 0, 0, 6, 16, 12, 10, 20, 16}).reshape({3, 4})},
      {"labels", whole_numbers({1, 2, 3})},
      {"area", floats({8, 96, 48}, {3})},
      {"masks", masks},
      {"keypoints", floats({8, 6, 1, 1, 19, 15}, {3, 1, 2})},
      {"scene_label", scalar(4)}};
  Example none = three;
  for (const SourceSpec& spec : schema.sources) {
    if (spec.shape.empty() || spec.shape[0] != varying) continue;
    Shape shape = spec.shape;
    std::ranges::replace(shape, varying, 0);
    none[spec.name] = Tensor(spec.dtype, shape);
  }
  auto cropped =
      examples_after(listed(schema, {three, none}), "center_crop(8, 8) | random_flip(0)");

  EXPECT_EQ(cropped[0]["boxes"], boxes({1, 1, 3, 5, 6, 6, 8, 8}));
  EXPECT_EQ(cropped[0]["labels"], whole_numbers({1, 3}));
  EXPECT_EQ(cropped[0]["area"], floats({8, 48}, {2}));
  EXPECT_EQ(cropped[0]["keypoints"], floats({2, 2, 13, 11}, {2, 1, 2}));
  EXPECT_EQ(cropped[0]["scene_label"], scalar(4));
  ASSERT_EQ(cropped[0]["masks"].shape(), (Shape{2, 8, 8}));
  EXPECT_EQ(cropped[0]["masks"][1], transformed(masks, CenterCrop(8, 8))[2]);
  EXPECT_EQ(cropped[1]["boxes"], boxes({}));
  EXPECT_EQ(cropped[1]["masks"].shape(), (Shape{0, 8, 8}));

  Example uneven = three;
  uneven["labels"] = whole_numbers({1, 2});
  EXPECT_ERROR(DataError, "'labels' is taken to have a row for each of 'boxes', but has 2 for 3",
               examples_after(listed(schema, {uneven}), "center_crop(8, 8)"));
  EXPECT_EQ(examples_after(listed(schema, {uneven}),
                           "declare(labels, belongs_to=image) | center_crop(8, 8)")[0]["labels"],
            uneven["labels"]);
}

TEST(Boxes, OfOtherFormatsAreConvertedOnTheWayInAndOut) {
  const std::vector<std::pair<std::string, Tensor>> formats = {
      {"xyxy", boxes({5, 2, 10, 8})},
      {"xywh", boxes({5, 2, 5, 6})},
      {"cxcywh", boxes({7.5, 5, 5, 6})},
      {"yxyx", boxes({2, 5, 8, 10})},
      {"relative_xyxy", boxes({0.25, 0.125, 0.5, 0.5})},
      {"relative_xywh", boxes({0.25, 0.125, 0.25, 0.375})},
      {"relative_cxcywh", boxes({0.375, 0.3125, 0.25, 0.375})},
      {"relative_yxyx", boxes({0.125, 0.25, 0.5, 0.5})}};
  for (const auto& [format, numbers] : formats) {
    SCOPED_TRACE(format);
    const std::string in = "declare(bbox, boxes, box_format=" + format + ")";
    const std::string out = "convert_boxes(" + format + ")";
    EXPECT_EQ(examples_after(with_boxes(numbers, "bbox"), in.c_str())[0]["bbox"],
              formats[0].second);
    EXPECT_EQ(boxes_after(formats[0].second, out.c_str()), numbers);
    EXPECT_EQ(
        boxes_after(formats[0].second, (out + " | resize(32, 40) | convert_boxes(xyxy)").c_str()),
        boxes({10, 4, 20, 16}));
  }
  EXPECT_EQ(boxes_after(formats[0].second, "resize(8, 8) | convert_boxes(relative_xyxy)"),
            formats[4].second);
  EXPECT_ERROR(UsageError, "convert them before it is flattened",
               boxes_after(formats[0].second, "flatten | convert_boxes(relative_xyxy)"));
}

TEST(Boxes, ThatCannotBeCornersInPixelsAreBadExamplesThatNameTheFormat) {
  EXPECT_ERROR(
      DataError,
      "a box ends before it begins; say what it is, as in declare(boxes, boxes, box_format=xywh)",
      boxes_after(boxes({10, 8, 3, 4}), "random_flip"));
  EXPECT_ERROR(DataError, "box_format=relative_xyxy",
               boxes_after(boxes({0.1, 0.2, 0.5, 1}), "random_flip"));
  EXPECT_ERROR(DataError, "'boxes' has the number nan",
               boxes_after(boxes({0, 0, NAN, 1}), "random_flip"));
  EXPECT_ERROR(UsageError, "cannot tell what 'bbox: float32 (1, 4)' is",
               schema_after(with_boxes(boxes({1, 2, 3, 4}), "bbox"), "random_flip"));
}

TEST(Boxes, NeedOnlyTheHeaderOfAnImageThatIsDropped) {
  const Schema schema{
      {{"image", DType::uint8, {3, varying, varying}}, {"boxes", DType::float32, {1, 4}}}};
  const Dataset dataset =
      listed(schema, {{{"image", file_tensor(encode_jpeg(make_picture(16, 20, 1)))},
                       {"boxes", boxes({1, 2, 5, 7})}}});
  const Pipeline pipeline = parse_pipeline("random_flip(1) | filter_sources(boxes)");
  EXPECT_EQ(load_all(dataset, pipeline)[0].sources, std::vector{boxes({15, 2, 19, 7})});
  EXPECT_EQ(costs_of(dataset, pipeline).pixels_decoded, 0);
}

TEST(Points, KeepTheirOtherNumbersAndMayLeaveTheImage) {
  const Dataset dataset = with_boxes(floats({1, 2, 2, 19, 15, 0}, {2, 3}), "pose");
  EXPECT_EQ(examples_after(dataset, "declare(pose, points) | center_crop(8, 8)")[0]["pose"],
            floats({-5, -2, 2, 13, 11, 0}, {2, 3}));
}

/// A photograph with a red box and a green dot, stored with an EXIF orientation, and the box, the
/// dot and the box's mask as annotations of the stored pixels.
Example painted_example(int orientation, Random& random) {
  const int height = random.integer(90, 130);
  const int width = random.integer(90, 130);
  const int top = random.integer(0, height - 40);
  const int left = random.integer(0, width - 40);
  const int bottom = top + random.integer(20, 40);
  const int right = left + random.integer(20, 40);
  const int row = random.integer(10, height - 10);
  const int column = random.integer(10, width - 10);
  Tensor picture(DType::uint8, {3, height, width});
  Tensor mask(DType::uint8, {1, height, width});
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const bool is_in_box = y >= top && y < bottom && x >= left && x < right;
      const bool is_in_dot = y >= row - 4 && y < row + 4 && x >= column - 4 && x < column + 4;
      picture[0][y].values<std::uint8_t>()[x] = mask[0][y].values<std::uint8_t>()[x] =
          is_in_box ? 255 : 0;
      picture[1][y].values<std::uint8_t>()[x] = is_in_dot ? 255 : 0;
    }
  }
  const auto real = [](int number) { return static_cast<float>(number); };
  return {{"image",
           file_tensor(encode_jpeg(
               picture, {.across = 1, .down = 1, .quality = 100, .orientation = orientation}))},
          {"mask", mask},
          {"boxes", boxes({real(left), real(top), real(right), real(bottom)})},
          {"labels", whole_numbers({orientation})},
          {"points", floats({real(column), real(row)}, {1, 2})}};
}

Dataset painted_examples(Random& random) {
  std::vector<Example> examples;
  for (int orientation = 1; orientation <= 8; ++orientation) {
    examples.push_back(painted_example(orientation, random));
  }
  return listed({{{"image", DType::uint8, {3, varying, varying}},
                  {"mask", DType::uint8, {1, varying, varying}},
                  {"boxes", DType::float32, {varying, 4}},
                  {"labels", DType::int64, {varying}},
                  {"points", DType::float32, {1, 2}}}},
                examples);
}

/// No step changes the scale much, so that the paint stays a few pixels wide. Only the first may be
/// a rotation: the box around a turned box is exact only until something cuts or turns it again.
Pipeline random_geometry(Random& random, bool turns) {
  Pipeline chain;
  if (turns) chain |= Random2DRotation({.resample = Resample::bilinear});
  const auto side = [&] { return static_cast<int>(random.integer(80, 120)); };
  for (auto links = random.integer(1, 4); links > 0; --links) {
    const int height = side();
    const int width = side();
    const std::vector<Pipeline> choices = {
        Resize(height, width),
        RandomFlip(),
        RandomFlip({.direction = FlipDirection::vertical}),
        Pad(height % 9, width % 9, height % 7, width % 7),
        ColorJitter({.brightness = 0.01}),
        MinimumImageDimensions(height, width) | RandomFixedSizeCrop(height - 10, width - 10),
        RandomResizedCrop(height, width, {.scale = {0.6, 1}}),
        OneOf({CenterResizedCrop(height, width), Sometimes(0.5, RandomFlip()) | Resize(height)})};
    chain |= choices[random.integer(0, std::ssize(choices) - 1)];
  }
  return chain;
}

/// The corners around a plane's bright pixels; nothing if there are none.
std::optional<std::array<float, 4>> bright_part(const Tensor& plane) {
  std::optional<std::array<float, 4>> found;
  const std::int64_t width = plane.shape()[1];
  std::int64_t place = 0;
  for (const std::uint8_t level : plane.values<std::uint8_t>()) {
    const std::int64_t row = place / width;
    const auto x = static_cast<float>(place++ % width);
    const auto y = static_cast<float>(row);
    if (level < 128) continue;
    const auto [left, top, right, bottom] = found.value_or(std::array{x, y, x, y});
    found = {std::min(left, x), std::min(top, y), std::max(right, x + 1), std::max(bottom, y + 1)};
  }
  return found;
}

/// Returns whether it could compare the box's edges with the paint's.
bool expect_box_on_paint(Example& example, const Tensor& plane, bool is_turned) {
  const std::optional<std::array<float, 4>> paint = bright_part(plane);
  if (example["boxes"].size() == 0) {
    EXPECT_FALSE(paint && (*paint)[2] - (*paint)[0] > 2 && (*paint)[3] - (*paint)[1] > 2);
    return false;
  }
  const std::span<const float> box = example["boxes"].values<float>();
  if (!paint) {
    EXPECT_TRUE(is_turned || box[2] - box[0] < 2 || box[3] - box[1] < 2);
    return false;
  }
  // Resampling blurs an edge by about a pixel each time, and blunts a turned corner.
  for (int side = 0; side < 4; ++side) {
    const float margin = side < 2 ? (*paint)[side] - box[side] : box[side] - (*paint)[side];
    EXPECT_GE(margin, -2) << side;
    EXPECT_TRUE(is_turned || margin <= 2) << side << ": " << margin;
  }
  return !is_turned;
}

/// Returns whether the point is well inside the image.
bool expect_point_on_paint(Example& example) {
  const Tensor green = example["image"][1];
  const float x = example["points"].values<float>()[0];
  const float y = example["points"].values<float>()[1];
  const auto dot = bright_part(green);
  const bool is_whole = dot && (*dot)[0] > 0 && (*dot)[1] > 0 && (*dot)[2] < green.shape()[1] &&
                        (*dot)[3] < green.shape()[0];
  if (!is_whole) return false;
  // An earlier crop may have cut the dot, and a padding then hides that.
  const bool is_near = std::abs(((*dot)[0] + (*dot)[2]) / 2 - x) <= 1.5 &&
                       std::abs(((*dot)[1] + (*dot)[3]) / 2 - y) <= 1.5;
  EXPECT_LE(std::hypot(((*dot)[0] + (*dot)[2]) / 2 - x, ((*dot)[1] + (*dot)[3]) / 2 - y), 9);
  return is_near;
}

TEST(Annotations, AreFoundWhereTheyWerePaintedAfterRandomChainsAndAllEightOrientations) {
  Random random(1, "painted annotations", {});
  int exact_boxes = 0;
  int exact_points = 0;
  constexpr int trials = 30;
  for (int trial = 0; trial < trials; ++trial) {
    const bool turns = trial % 3 == 0;
    const Pipeline chain = random_geometry(random, turns);
    int orientation = 0;
    for (Example& example : examples_after(painted_examples(random), chain)) {
      SCOPED_TRACE(to_string(chain) + ", orientation " + std::to_string(++orientation));
      EXPECT_EQ(example["labels"],
                whole_numbers(std::vector<std::int64_t>(example["boxes"].size() / 4, orientation)));
      exact_boxes += expect_box_on_paint(example, example["image"][0], turns) ? 1 : 0;
      expect_box_on_paint(example, example["mask"][0], turns);
      exact_points += expect_point_on_paint(example) ? 1 : 0;
    }
  }
  EXPECT_GT(exact_boxes, trials * 8 / 2);
  EXPECT_GT(exact_points, trials * 8 / 2);
}

TEST(Annotations, OfATurnedBoxTouchItsCorners) {
  Random random(1, "turned annotations", {});
  for (Example& example :
       examples_after(painted_examples(random), "pad(40) | random_2d_rotation")) {
    EXPECT_TRUE(expect_box_on_paint(example, example["mask"][0], false));
    EXPECT_TRUE(expect_point_on_paint(example));
  }
}

TEST(Annotations, AreTheSameFromAPackAndFromTheCache) {
  Random random(1, "stored annotations", {});
  const TempFolder folder;
  const Dataset dataset = painted_examples(random);
  const Dataset from_pack = packed(dataset, folder / "painted.hrp");
  for (const char* text : {"", "random_resized_crop(32, 32) | random_flip",
                           "resize(60) | center_crop(56, 56) | random_fixed_size_crop(20, 20)",
                           "resize(24, 24, reduced_decode=true) | grayscale | pad(2) | random_flip",
                           "resize(60) | views(random_fixed_size_crop(20, 20), counts=2)"}) {
    const Pipeline pipeline = parse_pipeline(text);
    const std::vector<Example> expected = examples_after(dataset, pipeline, {}, 3);
    EXPECT_EQ(examples_after(from_pack, pipeline, {}, 3), expected) << text;
    for (const Dataset& data : {dataset, from_pack}) {
      EXPECT_EQ(examples_after(data, pipeline, {.cache_bytes = 1 << 24}, 3), expected) << text;
    }
  }
}

TEST(Annotations, MadeOnTheUprightImageAreLeftOrRefusedWhereThatIsInDoubt) {
  const auto turned = [](int orientation, const SourceSpec& spec, const Tensor& annotation) {
    const Tensor file =
        file_tensor(encode_jpeg(make_picture(16, 40, 1), {.orientation = orientation}));
    return listed({{{"image", DType::uint8, {3, varying, varying}}, spec}},
                  {{{"image", file}, {spec.name, annotation}}});
  };
  const SourceSpec mask{"mask", DType::uint8, {1, varying, varying}};
  const Tensor wide = make_picture(16, 40, 2, 1);
  const Tensor tall = make_picture(40, 16, 2, 1);
  EXPECT_EQ(turned(6, mask, tall)[0]["mask"], tall);
  EXPECT_EQ(turned(6, mask, wide)[0]["mask"].shape(), tall.shape());
  EXPECT_EQ(ignore_orientation(turned(6, mask, wide))[0]["mask"], wide);
  EXPECT_ERROR(
      DataError,
      "'mask' would fit it either way; start the pipeline with declare(mask, is_upright=true)",
      turned(2, mask, wide)[0]);
  EXPECT_EQ(examples_after(turned(2, mask, wide), "declare(mask, is_upright=true)")[0]["mask"],
            wide);
  EXPECT_EQ(examples_after(turned(2, mask, wide), "declare(mask, is_upright=false)")[0]["mask"],
            transformed(wide, RandomFlip({1})));

  const Dataset low_box = turned(6, {"boxes", DType::float32, {1, 4}}, boxes({1, 20, 9, 38}));
  EXPECT_ERROR(DataError, "'boxes' fits only the turned image", low_box[0]);
  EXPECT_EQ(examples_after(low_box, "declare(boxes, is_upright=true)")[0]["boxes"],
            boxes({1, 20, 9, 38}));
}

}  // namespace
}  // namespace headrace::testing
