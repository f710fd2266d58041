#include "headrace/registry.h"
#include "tests/support/errors.h"
#include "tests/support/streams.h"
#include "transformers/common/declaration.h"

namespace headrace::testing {
namespace {

using detail::Option;

// Saved loader states hold this text, and are compared by it.
TEST(Options, PrintAsSavedStatesHaveThem) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"batch(4, true)", "batch(4, drop_last=true)"},
      {"bucketize(a, 4, into=x)", "bucketize([a], buckets=4, into=[x])"},
      {"bucketize(a, 4, [1/3, 2])", "bucketize([a], boundaries=[[0.3333333333333333, 2]])"},
      {"cast(uint8, a)", "cast(uint8, which_sources=[a])"},
      {"center_crop(1, 2, a, m)", "center_crop(1, 2, masks=[m], which_sources=[a])"},
      {"color_jitter(1, [0, 0], -0)", "color_jitter(brightness=1, contrast=[0, 0])"},
      {"cross([a, b], 9, wide)", "cross([a, b], 9)"},
      {"cut_mix(2, 0.5, 3, a)", "cut_mix(2, probability=0.5, classes=3, which_sources=[a])"},
      {"filter_sources(a)", "filter_sources([a])"},
      {"grayscale(1) | grayscale(3, 0.5)", "grayscale | grayscale(probability=0.5)"},
      {"grayscale(1, 0.5)", "grayscale(channels=1, probability=0.5)"},
      {"hash_buckets(a, 9, wide)", "hash_buckets([a], 9, into=[wide])"},
      {"mixup(1, 0.5)", "mixup(probability=0.5)"},
      {"pad(1, 1, 1, 1) | pad(1, 1, 2, 2) | pad(0)", "pad(1) | pad(1, 2) | pad(0)"},
      {"pad(1, constant, [0, 0], 2, a, m)",
       "pad(1, fill=[0, 0], mask_fill=2, masks=[m], which_sources=[a])"},
      {"padding(-1, uint8) | padding(-0)", "padding(-1, mask_dtype=uint8) | padding"},
      {"random_2d_rotation(1, nearest, -1)", "random_2d_rotation(1)"},
      {"random_2d_rotation(minimum_rotation=0)", "random_2d_rotation(minimum_rotation=0)"},
      {"random_flip(0.5, vertical)", "random_flip(direction=vertical)"},
      {"rename([b, a], [x, y])", "rename([a, b], [y, x])"},
      {"resize(5, bicubic, a, m, true)",
       "resize(5, resample=bicubic, reduced_decode=true, masks=[m], which_sources=[a])"},
      {"scale_and_shift(0, -0)", "scale_and_shift(0, -0)"},
      {"standardize(a, [1/3], [2])",
       "standardize([a], means=[0.3333333333333333], deviations=[2])"},
      {"standardize_targets(0, 1/3)", "standardize_targets(mean=0, deviation=1/3)"},
      {"vocabulary(min_count=2, max_words=3)", "vocabulary(min_count=2, max_words=3)"},
      {"vocabulary(a, 2, 3, [x, 1])", "vocabulary([a], words=[[x, \"1\"]])"}};
  for (const auto& [text, printed] : cases) EXPECT_EQ(to_string(parse_pipeline(text)), printed);
}

TEST(Options, TheRegistryDescribesThem) {
  const std::vector<TransformerDescription> all = describe_transformers();
  EXPECT_EQ(all.front().group, "Resizing");
  const auto resize = std::ranges::find(all, "resize", &TransformerDescription::name);
  EXPECT_EQ(resize->class_name, "Resize");
  ASSERT_EQ(resize->forms.size(), 2);
  const OptionDescription& side = resize->forms[1].at(0);
  EXPECT_EQ(std::tie(side.name, side.type, side.is_required, side.default_text),
            std::tuple("shorter_side", "whole number", true, ""));
  const OptionDescription& filter = resize->forms[1].at(1);
  EXPECT_EQ(std::tie(filter.name, filter.is_positional, filter.default_text),
            std::tuple("resample", false, "bilinear"));
  EXPECT_THAT(filter.choices, ::testing::ElementsAre("nearest", "bilinear", "bicubic", "lanczos"));
  EXPECT_THAT(filter.doc, HasSubstr("antialiased"));
}

TEST(Options, EveryTransformerHasALineARuleAndAnExampleThatParses) {
  for (const TransformerDescription& each : describe_transformers()) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(each.summary.ends_with('.'));
    EXPECT_LE(each.summary.size(), 72);
    EXPECT_TRUE(each.details.ends_with('.'));
    EXPECT_THAT(each.example, ::testing::ContainsRegex("(^| )" + each.name + "($|[( ])"));
    EXPECT_FALSE(parse_pipeline(each.example).transformers().empty());
  }
}

/// The types that an option can have, beyond those that the tests above reach.
struct Assorted {
  std::vector<Pipeline> choices;
  Pipeline then;
  std::vector<int> counts;
  std::optional<FlipDirection> direction;
  std::optional<DType> dtype;
  std::optional<bool> clip;
  std::optional<std::string> label;
  std::optional<std::vector<double>> weights;

  detail::OptionTable table() {
    static constexpr std::array<std::string_view, 2> directions = {"across", "down"};
    return {Option("choices", choices).required(),
            Option("then", then),
            Option("counts", counts),
            Option("direction", direction, detail::choice_of<FlipDirection>(directions), ""),
            Option("dtype", dtype),
            Option("clip", clip),
            Option("label", label),
            Option("weights", weights)};
  }
};

std::string read_and_print(std::string_view text) {
  const detail::CallText source{"pipeline", text};
  const detail::Call call = detail::parse_call(source);
  return detail::Arguments(source, call).build([](detail::Arguments& arguments) {
    Assorted given;
    Assorted defaults;
    detail::read_options(given.table(), arguments);
    return detail::options_text("f", given.table(), defaults.table());
  });
}

TEST(Options, MayBePipelinesOrUnset) {
  for (const std::string text :
       {"f(flatten)", "f([], random_flip | resize(2, 3), flatten)", "f([], then=pad(1) | flatten)",
        "f([], counts=[2, 8])",
        "f([], direction=across, dtype=uint8, clip=false, label=\"\", weights=[1, 3])"}) {
    EXPECT_EQ(read_and_print(text), text);
  }
  EXPECT_EQ(read_and_print("f(choices = flatten ( )|unpack, then=[], counts=2)"),
            "f(flatten | unpack, counts=[2])");
}

TEST(Options, AMistakeInAnInnerPipelineIsPlacedOnceInTheWholeText) {
  EXPECT_EQ(message_of<UsageError>([] { read_and_print("f([], flatten | random_flip(2))"); }),
            "pipeline, column 17: random_flip: probability must be from 0 to 1, got 2\n"
            "  f([], flatten | random_flip(2))\n"
            "                  ^");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"f(flaten)", "column 3: unknown transformer 'flaten'"},
      {"f(flatten, 3)", "column 12: f: 'choices' must be a pipeline"},
      {"f(flatten |)", "column 12: expected a name"},
      {"f(counts=1)", "column 1: f needs 'choices'"},
      {"f([], counts=[1, 0.5])", "column 18: f: 'counts' must be a whole number"},
      {"f([], label=a | b)", "column 13: f: 'label' must be a name"},
      {"f(vocabulary(a, words=[b(1)]))", "column 24: vocabulary: 'words' must be a list of words"}};
  for (const auto& mistake : cases) {
    EXPECT_ERROR(UsageError, mistake.second, read_and_print(mistake.first));
  }
}

TEST(Options, CallsNestSixteenDeep) {
  const auto nested = [](int depth) {
    std::string text;
    for (int level = 0; level < depth; ++level) text += "f(";
    return text + std::string(depth, ')');
  };
  const std::string deepest = nested(16);
  const detail::Call call = detail::parse_call({"pipeline", deepest});
  EXPECT_EQ(call.arguments.at(0).value.calls.at(0).place, 2);
  EXPECT_ERROR(UsageError, "column 33: calls are nested too deeply", parse_pipeline(nested(17)));
}

}  // namespace
}  // namespace headrace::testing
