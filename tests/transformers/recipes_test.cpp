// The transformers that recipes are made of. tests/cli compares their pixels and their draws with
// those of Pillow, torchvision, timm and OpenCV.

#include <map>
#include <set>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/instruction_sets.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

constexpr std::array recipe_names = {"torchvision",   "torchvision_v2",
                                     "timm",          "deit",
                                     "deit3",         "mae",
                                     "simclr",        "dino",
                                     "clip",          "segmentation",
                                     "detection",     "detection_multiscale",
                                     "detection_lsj", "ssd",
                                     "ssdlite"};

Tensor box_rows(std::vector<float> numbers) {
  const std::int64_t rows = std::ssize(numbers) / 4;
  return {std::move(numbers), {rows, 4}};
}

/// Copies of a black 60x80 image with a white rectangle, which its mask and its box cover.
Dataset marked_images(std::size_t count) {
  Tensor image(DType::uint8, {3, 60, 80});
  Tensor mask(DType::uint8, {60, 80});
  for (int pixel = 0; pixel < 60 * 80; ++pixel) {
    if (pixel / 80 < 20 || pixel / 80 >= 40 || pixel % 80 < 30 || pixel % 80 >= 56) continue;
    mask.values<std::uint8_t>()[pixel] = 1;
    for (int channel = 0; channel < 3; ++channel)
      image[channel].values<std::uint8_t>()[pixel] = 255;
  }
  const auto copies = [&](const Tensor& one) {
    return RaggedTensor::from_rows(std::vector(count, one));
  };
  return ArrayDataset({{"features", copies(image)},
                       {"mask", copies(mask)},
                       {"boxes", copies(box_rows({30, 20, 56, 40}))}});
}

std::array<float, 4> box_around_ones(const Tensor& mask) {
  std::array<float, 4> box{1e9, 1e9, 0, 0};
  const std::int64_t width = mask.shape().back();
  for (std::int64_t pixel = 0; pixel < std::ssize(mask.values<std::uint8_t>()); ++pixel) {
    if (mask.values<std::uint8_t>()[pixel] != 1) continue;
    const std::int64_t row = pixel / width;
    const auto [x, y] = std::pair<float, float>(pixel % width, row);
    box = {std::min(box[0], x), std::min(box[1], y), std::max(box[2], x + 1),
           std::max(box[3], y + 1)};
  }
  return box;
}

TEST(Recipes, EachExpandsToTextThatReadsBack) {
  for (const char* name : recipe_names) {
    for (const bool evaluation : {false, true}) {
      const std::string text = to_string(recipe(name, {.evaluation = evaluation}));
      EXPECT_EQ(to_string(parse_pipeline(text)), text);
      EXPECT_THAT(text, ::testing::Not(HasSubstr("recipe")));
    }
  }
  EXPECT_THAT(to_string(parse_pipeline("recipe(timm, 112, evaluation=true) | flatten")),
              ::testing::StartsWith("resize(128) | center_crop(112, 112) | scale_and_shift"));
  EXPECT_ERROR(UsageError, "did you mean 'simclr'", parse_pipeline("recipe(simclear)"));
  EXPECT_ERROR(UsageError, "ssd has no size", recipe("ssd", {.size = 300}));
}

TEST(Recipes, DinoGivesTwoLargeViewsAndEightSmallOnes) {
  const Schema schema = schema_after(copies_of(make_picture(40, 50, 1), 1), recipe("dino"));
  ASSERT_EQ(schema.sources.size(), 10U);
  EXPECT_EQ(to_string(schema.sources[1]), "global_1: float32 (3, 224, 224)");
  EXPECT_EQ(to_string(schema.sources[9]), "local_7: float32 (3, 96, 96)");
}

TEST(RecipeParts, GiveTheSameBytesOnEveryInstructionSet) {
  const Dataset images = copies_of(make_picture(37, 131, 5), 24);
  for (const char* text :
       {"random_flip | color_jitter(0.9, 0.9, 0.9, 0.5) | gaussian_blur(13) | grayscale(3, 0.5)",
        "sharpness([0, 3]) | equalize | posterize(5) | autocontrast | solarize(77) | "
        "shuffle_channels",
        "random_flip | random_affine(90, 0.2, [0.5, 2], 20) | random_perspective(resample=bicubic)",
        "trivial_augment(bilinear) | aug_mix | resize(50, 20, lanczos)"}) {
    const std::vector<Delivered> expected = load_all(images, parse_pipeline(text));
    on_each_instruction_set(
        [&] { EXPECT_TRUE(load_all(images, parse_pipeline(text)) == expected) << text; });
  }
}

TEST(RecipeParts, MasksAndBoxesStayOnTheirObject) {
  for (const char* text :
       {"random_affine(30, 0.05, [0.8, 1.2], 10, 10)", "random_perspective(probability=1)",
        "elastic_distortion(30, 5, resample=nearest)", "grid_distortion(4, 0.5, resample=nearest)",
        "random_resize(40, 90, resample=nearest) | pad_to_multiple(32, center)",
        "scale_jitter(60, 60, [0.7, 2], nearest) | random_zoom_out(1)", "random_iou_crop",
        "resize_longest_side(100, nearest) | pad_to_size(100, 100) | pad_if_smaller(10, 120)",
        "rand_augment(1, 5)", "random_iou_crop | filter_sources([mask, boxes])"}) {
    std::set<std::array<float, 4>> places;
    for (const Delivered& example : load_all(marked_images(24), parse_pipeline(text))) {
      const Tensor& boxes = example.sources.back();
      const std::array<float, 4> painted =
          box_around_ones(example.sources[example.sources.size() - 2]);
      places.insert(painted);
      ASSERT_EQ(boxes.shape(), (Shape{1, 4})) << text;
      EXPECT_THAT(boxes.values<float>(), ::testing::Pointwise(::testing::FloatNear(2.5), painted))
          << text;
    }
    EXPECT_GT(places.size(), std::string_view(text).starts_with("resize") ? 0U : 4U) << text;
  }
}

TEST(RecipeParts, ABoxCoversItsMaskThoughTheImageIsFoldedOrSeenFromAside) {
  for (const char* text : {"elastic_distortion(120, 3, resample=nearest)",
                           "center_crop(20, 26) | random_perspective(1, 1, nearest)"}) {
    for (const Delivered& example : load_all(marked_images(300), parse_pipeline(text))) {
      const std::array<float, 4> painted = box_around_ones(example.sources[1]);
      if (painted[2] == 0) continue;
      const auto box = example.sources[2].values<float>();
      ASSERT_EQ(box.size(), 4U) << text;
      EXPECT_LT(std::max({box[0] - painted[0], box[1] - painted[1], painted[2] - box[2],
                          painted[3] - box[3]}),
                1.1)
          << text;
    }
  }
}

TEST(Policies, MoveAMaskThatIsNamedAndKeepItsClasses) {
  for (const Delivered& example : load_all(
           marked_images(60), parse_pipeline("trivial_augment(which_sources=[features, mask])"))) {
    EXPECT_LE(std::ranges::max(example.sources[1].values<std::uint8_t>()), 1);
  }
}

TEST(RandomIouCrop, CropsAPairAlikeAndKeepsABoxThatReachesOutside) {
  const auto copies = [](const Tensor& one) {
    return RaggedTensor::from_rows(std::vector(500, one));
  };
  const Dataset data = ArrayDataset({{"image_left", copies(make_picture(32, 32, 1))},
                                     {"image_right", copies(make_picture(32, 32, 1))},
                                     {"boxes", copies(box_rows({-16, -16, 24, 24}))}});
  for (const Delivered& example :
       load_all(data, parse_pipeline("declare(boxes, belongs_to=image_left) | random_iou_crop"))) {
    EXPECT_EQ(example.sources[0], example.sources[1]);
    EXPECT_EQ(example.sources[2].shape(), (Shape{1, 4}));
  }
}

TEST(RandomIouCrop, KeepsJustTheBoxesWhoseCentresItHoldsWithTheirLabels) {
  const auto copies = [](const Tensor& one) {
    return RaggedTensor::from_rows(std::vector(200, one));
  };
  const Dataset data =
      ArrayDataset({{"features", copies(make_picture(60, 80, 1))},
                    {"boxes", copies(box_rows({0, 0, 50, 60, 30, 0, 80, 60}))},
                    {"labels", copies(Tensor(std::vector<std::int64_t>{0, 1}, {2}))},
                    {"points", copies(Tensor(std::vector<float>{25, 30, 55, 30}, {2, 2}))}});
  std::set<std::size_t> counts;
  for (const Delivered& example :
       load_all(declare(data, "points", {SourceKind::points, {}, "features"}), RandomIouCrop())) {
    const Shape& shape = example.sources[0].shape();
    std::vector<std::int64_t> held;
    for (int box = 0; box < 2; ++box) {
      const Tensor centre = example.sources[3][box];
      const auto is_within = [&](int axis) {
        return centre.values<float>()[axis] > 0 && centre.values<float>()[axis] < shape[2 - axis];
      };
      if (is_within(0) && is_within(1)) held.push_back(box);
    }
    EXPECT_THAT(example.sources[2].values<std::int64_t>(), ::testing::ElementsAreArray(held));
    counts.insert(held.size());
  }
  EXPECT_EQ(counts, (std::set<std::size_t>{1, 2}));
}

TEST(RecipeParts, MistakesAreRefusedWhenTheStreamIsBuilt) {
  const Dataset dataset = one_example({{"features", make_picture(6, 8, 1)},
                                       {"mask", Tensor(DType::uint8, {6, 8})},
                                       {"targets", Tensor(DType::float32, {})}});
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"random_affine(10, resample=lanczos)", "only a resize can use lanczos"},
      {"random_affine(translate=[1, 1, 1])", "[across, down]"},
      {"random_affine(shear_x=90)", "shear_x must be from 0 to 89"},
      {"random_resize(10, 21, step=2)", "steps of 2 do not lead from 10 up to 21"},
      {"pad_to_size(6, 7)", "put resize_longest_side before"},
      {"random_iou_crop", "'features' has none"},
      {"five_crop(7, 7)", "smaller than the 7x7 window"},
      {"solarize(0.5)", "not a share"},
      {"posterize(9)", "bits must be from 0 to 8"},
      {"median_blur(4)", "must be odd"},
      {"cast(float32) | trivial_augment", "trivial_augment: expected uint8"},
      {"rand_augment(2, 31)", "magnitude must be from 0 to 30"},
      {"rand_augment(\"rand-m9-tweights\")", "got 'tweights'"},
      {"rand_augment(\"augmix-m5\")", "expected timm's text"},
      {"aug_mix", "'mask' cannot follow"},
      {"cut_mix(label_smoothing=0.1)", "still int64 class numbers"}};
  for (const auto& [text, problem] : cases) {
    const auto build = [&, &text = text] { schema_after(dataset, parse_pipeline(text)); };
    EXPECT_THAT(message_of<UsageError>(build), HasSubstr(problem)) << text;
  }
}

TEST(RecipeParts, ForEvaluationRandomSizesAreTheMiddleOnesAndTheRestIsLeftOut) {
  const Pipeline training = parse_pipeline(
      "random_resize(10, 30) | scale_jitter(8, 9) | random_affine(5) | random_perspective | "
      "random_zoom_out"
      " | random_iou_crop | elastic_distortion(1, 1) | trivial_augment | aug_mix | clahe | "
      "equalize");
  EXPECT_EQ(to_string(training.for_evaluation()),
            "random_resize(20, 20) | scale_jitter(8, 9, scale=[1, 1]) | equalize");
}

TEST(ShuffleChannels, GivesAllSixOrders) {
  std::map<std::vector<std::uint8_t>, int> counts;
  for (const Delivered& example :
       load_all(copies_of(Tensor(std::vector<std::uint8_t>{1, 2, 3}, {3, 1, 1}), 600),
                ShuffleChannels())) {
    const auto levels = example.sources[0].values<std::uint8_t>();
    ++counts[{levels.begin(), levels.end()}];
  }
  EXPECT_EQ(counts.size(), 6U);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 100, 40);
}

TEST(LabelSmoothing, SpreadsItsShareOverAllClasses) {
  const Dataset data = one_example(
      {{"features", make_picture(4, 4, 1)}, {"targets", Tensor(std::vector<std::int64_t>{1}, {})}});
  const Tensor targets =
      load_all(data, CutMix({.classes = 4, .label_smoothing = 0.2}))[0].sources[1];
  EXPECT_EQ(targets, Tensor(std::vector<float>{0.05, 0.85, 0.05, 0.05}, {4}));
}

TEST(RepeatedScheme, RepeatsEachBatchsExamplesAndHasOthersNextEpoch) {
  Loader loader({numbers(30), RepeatedScheme{.batch_size = 5}});
  std::array<std::set<std::size_t>, 2> epochs;
  for (std::set<std::size_t>& seen : epochs) {
    std::vector<std::size_t> order;
    for (const Delivered& example : take_epoch(loader)) order.push_back(std::stoul(example.key));
    ASSERT_EQ(order.size(), 30U);
    for (std::size_t place = 0; place < order.size(); ++place)
      EXPECT_EQ(order[place], order[place / 15 * 15 + place % 5]);
    seen.insert(order.begin(), order.end());
    EXPECT_EQ(seen.size(), 10U);
  }
  EXPECT_NE(epochs[0], epochs[1]);
  EXPECT_ERROR(UsageError, "at least 1", Scheme(RepeatedScheme{.repeats = 0}));
}

}  // namespace
}  // namespace headrace::testing
