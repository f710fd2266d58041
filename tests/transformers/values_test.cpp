// The transformers that change values or shapes, and which sources they change.

#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

template <typename T>
Tensor vector_of(std::vector<T> values) {
  const Shape shape = {std::ssize(values)};
  return {std::move(values), shape};
}

TEST(ScaleAndShift, EqualsComputingInDoubleAndRoundingOnce) {
  std::vector<std::uint8_t> bytes(256);
  std::iota(bytes.begin(), bytes.end(), 0);
  std::vector<float> expected;
  int wrong_in_float = 0;
  for (const std::uint8_t byte : bytes) {
    const volatile double product = byte * (2.0 / 255);  // Volatile rules out a fused multiply-add.
    expected.push_back(static_cast<float>(product - 1));
    wrong_in_float += expected.back() != static_cast<float>(byte) * (2.F / 255) - 1 ? 1 : 0;
  }
  ASSERT_GT(wrong_in_float, 0);

  const ScaleAndShift scale(2.0 / 255, -1);
  for (const Shape& shape : {Shape{256}, Shape{1, 16, 16}, Shape{4, 8, 8}, Shape{2, 2, 8, 8}}) {
    const Tensor input(bytes, shape);
    EXPECT_EQ(transformed(input, scale), Tensor(expected, shape));
    EXPECT_EQ(transformed(input, Cast(DType::int32) | scale), Tensor(expected, shape));
    EXPECT_EQ(transformed(input, Cast(DType::float64) | scale), Tensor(expected, shape));
  }
  EXPECT_ERROR(UsageError, "finite", ScaleAndShift(1, std::nan("")));
}

TEST(Cast, DropsFractionsAndSaturates) {
  const Tensor floats = vector_of<double>({-1e300, -1.9, 2.9, 300, INFINITY, std::nan("")});
  EXPECT_EQ(transformed(floats, Cast(DType::uint8)),
            vector_of<std::uint8_t>({0, 0, 2, 255, 255, 0}));
  using Limits = std::numeric_limits<std::int64_t>;
  EXPECT_EQ(transformed(floats, Cast(DType::int64)),
            vector_of<std::int64_t>({Limits::min(), -1, 2, 300, Limits::max(), 0}));
  EXPECT_EQ(transformed(vector_of<float>({0x1p31F, -0x1p31F}), Cast(DType::int32)),
            vector_of<std::int32_t>({2147483647, -2147483648}));
  EXPECT_EQ(transformed(vector_of<int>({-5, 5, 70000}), Cast(DType::uint16)),
            vector_of<std::uint16_t>({0, 5, 65535}));
  EXPECT_EQ(transformed(vector_of<std::uint8_t>({127, 200}), Cast(DType::int8)),
            vector_of<std::int8_t>({127, 127}));
}

TEST(Cast, GoesFromEveryTypeToEveryOther) {
  const Tensor bytes = vector_of<std::uint8_t>({0, 1, 127});
  const auto cast = [](int type) { return Cast(static_cast<DType>(type)); };
  for (int from = 0; from <= static_cast<int>(DType::bfloat16); ++from) {
    const Tensor input = transformed(bytes, cast(from));
    EXPECT_EQ(input.dtype(), static_cast<DType>(from));
    for (int to = 0; to <= static_cast<int>(DType::bfloat16); ++to) {
      EXPECT_EQ(transformed(input, cast(to) | Cast(DType::uint8)), bytes) << from << " to " << to;
    }
  }
}

TEST(Ids, LoseTheirCountWhenTheyBecomeOtherNumbers) {
  const FifoQueue ids({{{.name = "features", .dtype = DType::int64, .id_count = 5}}});
  const auto count_after = [&](const char* text) {
    const DataStream stream = DataStream(ids, SequentialScheme{}) | parse_pipeline(text);
    return stream.schema()["features"].id_count;
  };
  EXPECT_EQ(count_after("cast(int64) | flatten"), 5);
  EXPECT_EQ(count_after("cast(int8)"), 0);
  EXPECT_EQ(count_after("scale_and_shift(2, 0) | cast(int64)"), 0);
  EXPECT_EQ(count_after("normalize(1, 2)"), 0);
}

TEST(Flatten, KeepsRowMajorOrderAndARaggedSourceStaysRagged) {
  const Tensor picture = make_picture(4, 5, 1);
  EXPECT_EQ(transformed(picture, Flatten()), picture.reshape({60}));
  EXPECT_EQ(transformed(Tensor(std::vector{7}, {}), Flatten()), vector_of<int>({7}));
  EXPECT_EQ(schema_after(copies_of(picture, 2), Flatten())["features"].shape, Shape{varying});
  EXPECT_EQ(load_all(copies_of(picture, 2), Flatten())[1].sources[0], picture.reshape({60}));
}

TEST(WhichSources, MeansAllButTargetsUnlessGiven) {
  const Tensor before = vector_of<int>({1});
  const Tensor after = vector_of<float>({3});
  const Dataset dataset = one_example({{"a", before}, {"b", before}, {"targets", before}});
  const auto scaled = [&](const std::vector<std::string>& which) {
    return load_all(dataset, ScaleAndShift(2, 1, {which}))[0].sources;
  };
  EXPECT_EQ(scaled({}), (std::vector{after, after, before}));
  EXPECT_EQ(scaled({"b", "b"}), (std::vector{before, after, before}));
  EXPECT_EQ(scaled({"targets"}), (std::vector{before, before, after}));
  EXPECT_ERROR(UsageError, "cast: unknown source 'target'; did you mean 'targets'?",
               schema_after(dataset, Cast(DType::int8, {{"target"}})));
  EXPECT_ERROR(UsageError, "there are only targets and masks",
               schema_after(one_example({{"targets", before}}), Flatten()));
}

TEST(Mapping, MayChangeItsInputWithoutHarmToTheData) {
  const Mapping add_ten([](Tensor input) {
    input.values<std::int64_t>()[0] += 10;
    return input;
  });
  const auto examples = run(DataStream(numbers(3), SequentialScheme{}) | add_ten, {}, 2);
  ASSERT_EQ(examples.size(), 6);
  for (std::int64_t i = 0; i < 6; ++i) {
    EXPECT_EQ(examples[i].sources[0].values<std::int64_t>()[0], i % 3 + 10);
    EXPECT_EQ(examples[i].sources[1].values<std::int64_t>()[0], i % 3);
  }
}

TEST(Mapping, IsHeldToItsDeclaredTypeAndShape) {
  const auto zeros = [](const Tensor& input) {
    return Tensor(DType::float32, {input.values<std::int64_t>()[0]});
  };
  const Mapping ragged(zeros, {.dtype = DType::float32, .shape = Shape{varying}});
  const std::vector<Delivered> examples = load_all(numbers(3), ragged | ScaleAndShift(1, 5));
  EXPECT_EQ(examples.at(0).sources[0], vector_of<float>({}));
  EXPECT_EQ(examples.at(2).sources[0], vector_of<float>({5, 5}));
  EXPECT_ERROR(UsageError, "zeros: expected 'features: int64 ()', but row 0 gave float32 (0)",
               load_all(numbers(1), Mapping(zeros, {.name = "zeros"})));
  EXPECT_ERROR(UsageError, "row 1 gave float32 (1)",
               load_all(numbers(2), Mapping(zeros, {.dtype = DType::float32, .shape = Shape{0}})));
  EXPECT_ERROR(UsageError, "negative axis", Mapping(zeros, {.shape = Shape{-2}}));
  EXPECT_ERROR(UsageError, "empty", Mapping(std::function<Tensor(Tensor, MappingContext&)>()));
}

TEST(Mapping, WhatItThrowsArrivesNestedInADataErrorThatNamesTheExample) {
  const auto picky = [](Tensor input) {
    if (input.values<std::int64_t>()[0] == 2) throw std::domain_error("not two");
    return input;
  };
  try {
    load_all(numbers(5), Mapping(picky, {.name = "picky"}));
    ADD_FAILURE() << "nothing was thrown";
  } catch (const DataError& error) {
    EXPECT_STREQ(error.what(), "picky: row 2: not two");
    EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
  }
  EXPECT_ERROR(DataError, "row 0: it threw something that is no std::exception",
               load_all(numbers(1), Mapping([](const Tensor&) -> Tensor { throw 7; })));
}

TEST(Mapping, DrawsAreSharedByAnExamplesSourcesAndByNothingElse) {
  const auto draws = [](const std::string& name, std::size_t workers) {
    const auto draw = [](const Tensor& /*input*/, MappingContext& context) {
      return Tensor(std::vector{static_cast<std::int64_t>(context.random())}, {});
    };
    const Mapping mapping(draw, {.name = name, .which_sources = {"features", "targets"}});
    return run(DataStream(numbers(10), SequentialScheme{3}) | mapping, {.workers = workers}, 2);
  };
  EXPECT_EQ(draws("noise", 1), draws("noise", 3));
  std::set<std::int64_t> distinct;
  for (const char* name : {"noise", "other"}) {
    for (const Delivered& example : draws(name, 1)) {
      EXPECT_EQ(example.sources[0], example.sources[1]);
      distinct.insert(example.sources[0].values<std::int64_t>()[0]);
    }
  }
  EXPECT_EQ(distinct.size(), 40);
}

}  // namespace
}  // namespace headrace::testing
