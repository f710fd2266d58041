#include "src/image/linear_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "src/image/write_pixels.h"
#include "tests/support/instruction_sets.h"

namespace headrace::detail {
namespace {

/// Two channels, of which the second falls as the first rises.
Tensor scaled_bytes(double scale, double shift) {
  std::vector<float> entries;
  for (const double slope : {scale, -scale}) {
    for (int byte = 0; byte < 256; ++byte) entries.push_back(byte * slope + shift);
  }
  return {entries, {2, 1, 256}};
}

TEST(LinearTable, WritesTheBitsOfTheTableAtAnyWidthAndMirrored) {
  std::vector<std::uint8_t> pixels(1400);
  std::iota(pixels.begin(), pixels.end(), 0);
  for (const auto& [scale, shift] : {std::pair{1.0 / 255, 0.0}, {2.0 / 255, -1}, {1, 0}, {3, 7}}) {
    const Tensor table = scaled_bytes(scale, shift);
    const std::vector<LinearTable> linear = as_linear(table);
    ASSERT_EQ(linear.size(), 2) << scale << ", " << shift;
    testing::on_each_instruction_set([&] {
      for (const int width : {16, 17, 31, 70}) {
        const ImageView plain =
            ImageView::planar(pixels.data(), 2, {10, 70}).cropped(Window::whole({10, width}));
        for (const ImageView& image : {plain, plain.mirrored()}) {
          ASSERT_TRUE(suits_linear(image));
          Tensor expected(DType::float32, {2, 10, width});
          Tensor written(DType::float32, {2, 10, width});
          write_pixels(image, table, expected.bytes().data());
          write_linear(image, linear, written.values<float>().data());
          EXPECT_TRUE(std::ranges::equal(written.bytes(), expected.bytes())) << width;
        }
      }
    });
  }
}

TEST(LinearTable, IsNotTakenForATableThatDiffersInOneBit) {
  Tensor table = scaled_bytes(1, 0);
  table.values<float>()[300] = std::nextafter(table.values<float>()[300], 0.0F);
  EXPECT_THAT(as_linear(table), ::testing::IsEmpty());
  EXPECT_THAT(as_linear(scaled_bytes(1e38, 0)), ::testing::IsEmpty());
}

}  // namespace
}  // namespace headrace::detail
