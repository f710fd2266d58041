#include "headrace/float16.h"

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "src/base/core/convert.h"
#include "tests/support/errors.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/streams.h"

namespace headrace::detail {
namespace {

static_assert(Float16(1).bits() == 0x3C00 && BFloat16(1).bits() == 0x3F80);
static_assert(Float16::from_bits(0x7BFF) == 65504 && Float16::from_bits(1) == 0x1p-24F);
static_assert(BFloat16::from_bits(0xC049) == -3.140625F && BFloat16::from_bits(1) == 0x1p-133F);

template <typename T>
class ShortFloats : public ::testing::Test {};
using ShortFloatTypes = ::testing::Types<Float16, BFloat16>;
TYPED_TEST_SUITE(ShortFloats, ShortFloatTypes);

TYPED_TEST(ShortFloats, RoundToTheNearestAndATieToTheEven) {
  using T = TypeParam;
  const std::uint16_t infinity = T(INFINITY).bits();
  for (std::uint16_t bits = 0; bits < infinity; ++bits) {
    const double low = T::from_bits(bits);
    // Past the largest value, the gap is taken to be the one before it.
    const double high =
        bits + 1 < infinity ? T::from_bits(bits + 1) : 2 * low - T::from_bits(bits - 1);
    const double tie = (low + high) / 2;
    ASSERT_EQ(T(low).bits(), bits);
    ASSERT_EQ(T(std::nextafter(tie, low)).bits(), bits);
    ASSERT_EQ(T(std::nextafter(tie, high)).bits(), bits + 1);
    ASSERT_EQ(T(-tie).bits(), 0x8000 + bits + bits % 2);
  }
  EXPECT_EQ(float{T(-1e300)}, -INFINITY);
  EXPECT_EQ(T(std::numeric_limits<double>::denorm_min()).bits(), 0);
  EXPECT_TRUE(std::isnan(float{T(std::bit_cast<double>(0x7FF0000000000001))}));
}

TYPED_TEST(ShortFloats, AreRoundedByVectorsAsOneByOne) {
  std::vector<float> floats;
  for (std::uint32_t high = 0; high < 0x10000; ++high) {
    for (const std::uint32_t low : {0, 1, 0xFFF, 0x1000, 0x1001, 0x3000, 0x8000, 0x8001, 0xFFFF}) {
      floats.push_back(std::bit_cast<float>(high << 16 | low));
    }
  }
  floats.push_back(0.1F);
  const Tensor input(floats, {std::ssize(floats)});
  const Tensor expected(std::vector<TypeParam>(floats.begin(), floats.end()), input.shape());
  testing::on_each_instruction_set(
      [&] { EXPECT_EQ(converted(input, dtype_of<TypeParam>()), expected); });
}

TEST(Converted, RoundsALongIntegerOnlyOnce) {
  const std::int64_t tie = (std::int64_t{1} << 60) + (std::int64_t{1} << 52);
  const auto integers = Tensor(std::vector{tie, tie + 1, -tie - 1, INT64_MIN}, {4});
  const std::vector rounded = {BFloat16(0x1p60), BFloat16(0x1.02p60), BFloat16(-0x1.02p60),
                               BFloat16(-0x1p63)};
  EXPECT_EQ(converted(integers, DType::bfloat16), Tensor(rounded, {4}));
}

TEST(Converted, MakesAllButZeroTrue) {
  const Tensor numbers(std::vector<double>{0, -0.0, 1e-300, -2, 256, NAN}, {2, 3});
  const Tensor flags = converted(numbers, DType::boolean);
  EXPECT_EQ(flags, Tensor(std::vector{false, false, true, true, true, true}, {2, 3}));
  EXPECT_TRUE(flags.values<bool>()[2]);
  EXPECT_EQ(converted(flags, DType::int8),
            Tensor(std::vector<std::int8_t>{0, 0, 1, 1, 1, 1}, {2, 3}));
  EXPECT_ERROR(UsageError, "its values are bool, not uint8", flags.values<std::uint8_t>());
}

}  // namespace
}  // namespace headrace::detail
