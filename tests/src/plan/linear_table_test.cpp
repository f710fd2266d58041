#include "src/image/linear_table.h"

#include <algorithm>
#include <array>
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

/// What `Normalize` makes of a table, with a mean and a deviation for each channel.
Tensor normalized(const Tensor& table, std::array<double, 2> means,
                  std::array<double, 2> deviations) {
  Tensor result = table.clone();
  std::size_t place = 0;
  for (float& entry : result.values<float>()) {
    const std::size_t channel = place++ / 256;
    entry = (entry - means[channel]) / deviations[channel];
  }
  return result;
}

void expect_writes_the_bits_of(const Tensor& table, const std::optional<Tensor>& earlier) {
  const std::vector<LinearTable> linear = as_linear(table, earlier);
  ASSERT_EQ(linear.size(), 2);
  std::vector<std::uint8_t> pixels(9800);
  std::iota(pixels.begin(), pixels.end(), 0);
  testing::on_each_instruction_set([&] {
    for (const int width : {16, 17, 31, 64, 70}) {
      const ImageView plain =
          ImageView::planar(pixels.data(), 2, {70, 70}).cropped(Window::whole({70, width}));
      for (const ImageView& image : {plain, plain.mirrored()}) {
        ASSERT_TRUE(suits_linear(image));
        Tensor expected(DType::float32, {2, 70, width});
        write_pixels(image, table, expected.bytes().data());
        for (const NextRead next_read : {NextRead::soon, NextRead::later}) {
          Tensor written(DType::float32, {2, 70, width});
          write_linear(image, linear, next_read, DType::float32, written.bytes().data());
          EXPECT_EQ(written, expected) << width;
        }
      }
    }
  });
}

TEST(LinearTable, WritesTheBitsOfTheTableAtAnyWidthAndMirrored) {
  for (const auto& [scale, shift] :
       {std::pair{1.0 / 255, 0.0}, {2.0 / 255, -1}, {1, 0}, {3, 7}, {0.017, -2.1179}}) {
    SCOPED_TRACE(::testing::Message() << scale << ", " << shift);
    expect_writes_the_bits_of(scaled_bytes(scale, shift), std::nullopt);
  }
}

TEST(LinearTable, KeepsTheRoundingBetweenAScalingAndANormalisation) {
  Tensor scaled = scaled_bytes(1.0 / 255, 0);
  std::ranges::copy(scaled[0].bytes(), scaled[1].bytes().begin());
  for (const Tensor& table : {normalized(scaled, {0.485, 0.456}, {0.229, 0.224}),
                              normalized(scaled, {0.406, 0.5}, {0.225, 0.5}),
                              normalized(scaled, {0.1307, 0.4914}, {0.3081, -0.247})}) {
    EXPECT_THAT(as_linear(table, std::nullopt), ::testing::IsEmpty());
    expect_writes_the_bits_of(table, scaled);
  }
}

TEST(LinearTable, IsNotTakenForATableThatDiffersInOneBit) {
  Tensor table = scaled_bytes(1, 0);
  table.values<float>()[300] = std::nextafter(table.values<float>()[300], 0.0F);
  EXPECT_THAT(as_linear(table, scaled_bytes(1, 0)), ::testing::IsEmpty());
  EXPECT_THAT(as_linear(scaled_bytes(1e38, 0), std::nullopt), ::testing::IsEmpty());
}

}  // namespace
}  // namespace headrace::detail
