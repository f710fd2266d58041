// Views, choices, and functions of a whole example.

#include <mutex>
#include <numeric>
#include <set>

#include "tests/support/errors.h"
#include "tests/support/packs.h"
#include "tests/support/pipelines.h"
#include "tests/transformers/annotated.h"

namespace headrace::testing {
namespace {

Dataset photographs(int count, int side = 64) {
  std::vector<Example> examples(count);
  for (int i = 0; i < count; ++i) {
    examples[i] = {{"features", file_tensor(encode_jpeg(make_picture(side, side, i)))},
                   {"targets", scalar(i % 2)}};
  }
  return listed({{{"features", DType::uint8, {3, varying, varying}}, {"targets", DType::int64, {}}},
                 {"cat", "dog"}},
                examples);
}

double decoded_share(const Dataset& dataset, const Pipeline& pipeline) {
  const detail::Costs costs = costs_of(dataset, pipeline);
  return static_cast<double>(costs.pixels_decoded) / costs.pixels_stored;
}

double decoded_share(const Dataset& dataset, const char* pipeline) {
  return decoded_share(dataset, parse_pipeline(pipeline));
}

TEST(Views, GiveWhatEachPipelineWouldAloneOnRandomChains) {
  Random random(1, "views of chains", {});
  const Dataset dataset = photographs(4);
  for (int trial = 0; trial < 30; ++trial) {
    const Pipeline before =
        trial % 2 == 0 ? Pipeline() : parse_pipeline("pad(3) | sometimes(0.5, grayscale(3))");
    const Pipeline first = random_chain(random);
    const Pipeline second = parse_pipeline("center_crop(9, 30) | scale_and_shift(2, 1)");
    SCOPED_TRACE(to_string(first));
    const auto both =
        examples_after(dataset, before | Views({first, second}, {.names = {"a", "b"}}));
    const auto alone = examples_after(dataset, before | first);
    const auto other = examples_after(dataset, before | second);
    for (std::size_t i = 0; i < both.size(); ++i) {
      EXPECT_EQ(both[i], (Example{{"a", alone[i].at("features")},
                                  {"b", other[i].at("features")},
                                  {"targets", alone[i].at("targets")}}));
    }
  }
}

TEST(Views, AreDrawnDifferentlyFromOneDecode) {
  const char* text = "views(random_resized_crop(16, 16), random_resized_crop(8, 8), counts=[2, 8])";
  const Example example = examples_after(photographs(1), text)[0];
  std::set<std::vector<std::byte>> distinct;
  for (int view = 0; view < 10; ++view) {
    const Tensor& image = example.at("features_" + std::to_string(view));
    EXPECT_EQ(image.shape()[1], view < 2 ? 16 : 8);
    distinct.emplace(image.bytes().begin(), image.bytes().end());
  }
  EXPECT_EQ(distinct.size(), 10);
  EXPECT_EQ(costs_of(photographs(8), parse_pipeline(text)).pixels_stored, 8 * 64 * 64);
  EXPECT_LT(decoded_share(photographs(8), "views(center_crop(8, 16), center_crop(16, 8))"), 0.1);
}

TEST(Views, EachHaveTheirOwnAnnotations) {
  const Dataset dataset = one_example({{"image", make_picture(16, 20, 1)},
                                       {"boxes", boxes({1, 2, 5, 7, 8, 6, 10, 9})},
                                       {"labels", whole_numbers({1, 2})},
                                       {"weight", scalar(3)}});
  Example example =
      examples_after(dataset, "views(random_flip(1), center_crop(8, 8), names=[a, b]) | pad(1)")[0];
  EXPECT_EQ(example.size(), 7);
  EXPECT_EQ(example["boxes_a"], boxes({16, 3, 20, 8, 11, 7, 13, 10}));
  EXPECT_EQ(example["boxes_b"], boxes({3, 3, 5, 6}));
  EXPECT_EQ(example["labels_a"], whole_numbers({1, 2}));
  EXPECT_EQ(example["labels_b"], whole_numbers({2}));
}

TEST(Views, ShareTheWorkBeforeThemAndNeverOneAnothersPixels) {
  // The loader may have begun the next epoch too, so each call is known by its first draw.
  std::mutex mutex;
  std::multiset<std::uint64_t> calls;
  const Mapping note([&](Tensor image, MappingContext& context) {
    const std::lock_guard lock(mutex);
    calls.insert(context.random());
    return image;
  });
  const Pipeline erase = RandomErasing({.probability = 1});
  Example example = examples_after(photographs(1), note | Views({erase, Pipeline()}))[0];
  EXPECT_NE(example["features_0"], example["features_1"]);
  EXPECT_EQ(example["features_1"], photographs(1)[0].at("features"));
  const std::lock_guard lock(mutex);
  EXPECT_EQ(calls.count(Random(1, "mapping", {})()), 1);
}

TEST(Views, MayDecodeAtDifferentScales) {
  const TempFolder folder;
  const Dataset dataset = photographs(2, 128);
  const Pipeline small = Resize(16, 16, {.reduced_decode = true});
  const Pipeline sharp = CenterCrop(16, 16);
  for (const Dataset& data : {dataset, packed(dataset, folder / "photographs.hrp")}) {
    Example example = examples_after(data, Views({small, sharp}), {.cache_bytes = 1 << 24}, 2)[2];
    EXPECT_EQ(example["features_0"], examples_after(dataset, small)[0]["features"]);
    EXPECT_EQ(example["features_1"], examples_after(dataset, sharp)[0]["features"]);
  }
}

TEST(OneOf, GivesOneBranchsResultOnRandomChains) {
  Random random(1, "choices of chains", {});
  const Dataset dataset = photographs(24, 32);
  int firsts = 0;
  for (int trial = 0; trial < 20; ++trial) {
    // The last step gives both branches one type and one axis.
    const Pipeline first = random_chain(random) | Cast(DType::float32) | Flatten();
    const Pipeline second = parse_pipeline("grayscale | scale_and_shift(1, 1000) | flatten");
    const Pipeline after = ScaleAndShift(3, 1);
    SCOPED_TRACE(to_string(first));
    const auto chosen = load_all(dataset, OneOf({first, second}, {{3, 1}}) | after);
    const auto one = load_all(dataset, first | after);
    const auto other = load_all(dataset, second | after);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      EXPECT_TRUE(chosen[i] == one[i] || chosen[i] == other[i]) << i;
      firsts += chosen[i] == one[i] ? 1 : 0;
    }
  }
  EXPECT_GT(firsts, 0);
  EXPECT_LT(firsts, 20 * 24);
}

TEST(OneOf, DrawsInProportionToTheWeights) {
  const Tensor row(std::vector<std::uint8_t>{0, 1}, {1, 1, 2});
  for (const char* text :
       {"one_of(random_flip(1), [], weights=[3, 1])", "sometimes(3/4, random_flip(1))"}) {
    int flipped = 0;
    for (Example& example : examples_after(copies_of(row, 2000), text)) {
      flipped += example["features"].values<std::uint8_t>()[0];
    }
    // Four standard deviations.
    EXPECT_NEAR(flipped, 1500, 78) << text;
  }
}

TEST(OneOf, DecodesOnlyTheWindowOfTheBranchThatIsTaken) {
  const Dataset dataset = photographs(16);
  EXPECT_LT(decoded_share(dataset, "one_of(center_crop(8, 8), random_fixed_size_crop(8, 8))"),
            0.02);
  EXPECT_LT(decoded_share(dataset, "sometimes(0, color_jitter(0.4)) | center_crop(8, 8)"), 0.02);
  EXPECT_EQ(decoded_share(dataset, "sometimes(1, color_jitter(0.4)) | center_crop(8, 8)"), 1);
}

TEST(OneOf, LetsSizesVaryButRefusesBranchesThatDisagreeOtherwise) {
  const Dataset dataset = photographs(1);
  EXPECT_EQ(schema_after(dataset, "one_of(resize(8, 9), resize(8, 7))")["features"].shape,
            (Shape{3, 8, varying}));
  for (const auto& [pipeline, error] : std::vector<std::pair<const char*, const char*>>{
           {"sometimes(0.5, cast(float32))", "its branches must agree in type and layout"},
           {"sometimes(0.5, rename(features, image))", "cannot add, drop or rename sources"},
           {"one_of(unpack, random_flip)", "unpack is none"},
           {"one_of(random_flip, cut_mix)", "each branch must be one of those or empty"},
           {"one_of(random_flip, pad(1), weights=1)", "there are 2 pipelines, but 1 weights"},
           {"one_of(random_flip, weights=0)", "not all 0"},
           {"sometimes(2, random_flip)", "probability must be from 0 to 1"},
           {"views(random_flip, counts=0)", "a count must be at least 1"},
           {"views(random_flip, names=targets)", "two sources would be called 'targets'"},
           {"views(views([], counts=200), counts=200)", "up to 1024 sources"}}) {
    EXPECT_ERROR(UsageError, error, schema_after(dataset, pipeline));
  }
}

TEST(OneOf, ChoosesBetweenMixupAndCutMixForEachBatch) {
  std::vector<float> levels;
  std::vector<std::int64_t> classes;
  for (int i = 0; i < 400; ++i) {
    levels.insert(levels.end(), 64, static_cast<float>(i % 2));
    classes.push_back(i % 2);
  }
  const ArrayDataset dataset(
      {{"features", floats(levels, {400, 8, 8})}, {"targets", whole_numbers(classes)}},
      {{"a", "b"}});
  const auto count_blends = [&](const char* text) {
    int blends = 0;
    for (Example& example : examples_after(dataset, text)) {
      const std::span<const float> pixels = example["features"].values<float>();
      const float mean = std::accumulate(pixels.begin(), pixels.end(), 0.0F) / 64;
      EXPECT_NEAR(example["targets"].values<float>()[1], mean, 1e-5);
      blends += pixels[0] > 0 && pixels[0] < 1 ? 1 : 0;
    }
    return blends / 4;
  };
  EXPECT_NEAR(count_blends("one_of(mixup, cut_mix)"), 50, 20);
  EXPECT_NEAR(count_blends("sometimes(0.5, one_of(mixup, cut_mix))"), 25, 18);
}

TEST(Branches, ReadBackFromTheirTextAndHaveAFormForEvaluation) {
  for (const auto& [text, evaluated] : std::vector<std::pair<std::string, std::string>>{
           {"sometimes(0.3, grayscale(channels=3) | random_flip) | resize(8)", "resize(8)"},
           {"sometimes(0.3, random_flip)", "sometimes(0, sometimes(0.3, random_flip))"},
           {"one_of(mixup, cut_mix, weights=[1, 3])", ""},
           {"pad(1) | one_of(grayscale(channels=3), random_flip(1))", "pad(1)"},
           {"one_of(resize(8, 8), resize(9) | random_fixed_size_crop(8, 8) | random_flip, "
            "weights=[1, 2])",
            "one_of(resize(9) | center_crop(8, 8))"},
           {"views(random_resized_crop(8, 8), random_flip, names=[a, b], counts=[1, 2])",
            "views(center_resized_crop(8, 8), random_flip(0), names=[a, b], counts=[1, 2])"},
           {"declare(a, boxes, box_format=xywh, is_upright=false) | decode(channels=1)",
            "declare(a, boxes, box_format=xywh, is_upright=false) | decode(channels=1)"}}) {
    EXPECT_EQ(to_string(parse_pipeline(text)), text);
    EXPECT_EQ(to_string(parse_pipeline(text).for_evaluation()), evaluated);
  }
}

TEST(ExampleMapping, SeesEverySourceAndTheKeyAndAddsSourcesThatLaterStepsGoBy) {
  const Mapping annotate(
      [](Example example, MappingContext& context) {
        const auto width = static_cast<float>(example.at("features").shape()[2]);
        return Example{{"boxes", boxes({1, 0, width / 2, 1})},
                       {"targets", scalar(example.at("targets").values<std::int64_t>()[0] +
                                          std::stoi(context.key))}};
      },
      {.adds = {{"boxes", DType::float32, {varying, 4}}}});
  auto examples = examples_after(photographs(4), Resize(8, 10) | annotate | RandomFlip({1}));
  EXPECT_EQ(examples[3]["targets"], scalar(4));
  EXPECT_EQ(examples[3]["boxes"], boxes({5, 0, 9, 1}));
  EXPECT_EQ(examples[3]["features"],
            examples_after(photographs(4), "resize(8, 10) | random_flip(1)")[3]["features"]);
}

TEST(ExampleMapping, MustKeepToWhatItDeclares) {
  const auto giving = [](const Example& result, const MappingOptions& options = {}) {
    return load_all(photographs(1), Mapping([=](const Example&) { return result; }, options));
  };
  EXPECT_ERROR(UsageError, "gave 'extra', which it was not given; declare it in adds",
               giving({{"extra", scalar(1)}}));
  EXPECT_ERROR(UsageError, "gave no 'extra'", giving({}, {.adds = {{"extra", DType::int64}}}));
  EXPECT_ERROR(UsageError, "expected 'targets: int64 ()'", giving({{"targets", floats({1}, {})}}));
  EXPECT_EQ(giving({{"targets", floats({1}, {})}}, {.adds = {{"targets"}}})[0].sources[1],
            floats({1}, {}));
}

TEST(ExampleMapping, LeavesTheWindowOfAnImageThatItIsNotGiven) {
  const Mapping relabel([](const Example& example) { return example; },
                        {.which_sources = {"targets"}});
  EXPECT_LT(decoded_share(photographs(4), relabel | CenterCrop(8, 8)), 0.02);
}

TEST(Mapping, NeverWritesToATensorThatItsFunctionKeeps) {
  const Tensor kept = make_picture(64, 64, 1);
  const Mapping constant([&](const auto& /*image*/) { return Tensor(kept); });
  load_all(photographs(2), constant | RandomErasing({.probability = 1}));
  EXPECT_EQ(kept, make_picture(64, 64, 1));
}

}  // namespace
}  // namespace headrace::testing
