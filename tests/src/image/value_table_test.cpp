#include "src/image/value_table.h"

#include <numeric>

#include "src/base/core/convert.h"
#include "src/image/write_pixels.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/streams.h"

namespace headrace::detail {
namespace {

ValueTable then_cast(const ValueTable& table, DType dtype) {
  return table.then([&](const Tensor& values) { return converted(values, dtype); });
}

ValueTable then_line(const ValueTable& table, double scale, double shift) {
  return table.then([&](const Tensor& values) {
    Tensor result = converted(values, DType::float32).clone();
    for (float& value : result.values<float>()) value = static_cast<float>(value * scale + shift);
    return result;
  });
}

void expect_writes_its_entries(const ValueTable& table) {
  std::vector<std::uint8_t> pixels(9800);
  std::iota(pixels.begin(), pixels.end(), 0);
  testing::on_each_instruction_set([&] {
    for (const int width : {5, 16, 17, 48, 70}) {
      const ImageView plain =
          ImageView::planar(pixels.data(), 2, {70, 70}).cropped(Window::whole({70, width}));
      for (const ImageView& image : {plain, plain.mirrored()}) {
        Tensor expected(table.values().dtype(), {2, 70, width});
        write_pixels(image, table.values(), expected.bytes().data());
        for (const NextRead next_read : {NextRead::soon, NextRead::later}) {
          Tensor written(expected.dtype(), expected.shape());
          table.write(image, /*interleaves=*/false, next_read, written.bytes().data());
          EXPECT_EQ(written, expected) << width;
        }
      }
    }
  });
}

TEST(ValueTable, ComputesFloatsOfAnyWidthWithEveryBitOfItsEntries) {
  const ValueTable bytes(2);
  const ValueTable scaled = then_line(bytes, 1.0 / 255, 0);
  const ValueTable normalized = then_line(scaled, 1 / 0.229, -0.485 / 0.229);
  // The last two reach float16's infinity and its subnormals.
  for (const ValueTable& floats :
       {bytes, scaled, normalized, then_line(bytes, 300, -9), then_line(bytes, 0x1p-26, 0)}) {
    for (const DType dtype : {DType::float32, DType::float16, DType::bfloat16}) {
      SCOPED_TRACE(to_string(dtype));
      const ValueTable table = then_cast(floats, dtype);
      EXPECT_TRUE(table.is_linear());
      expect_writes_its_entries(table);
    }
  }
}

TEST(ValueTable, LooksUpWhatNoLineGives) {
  const ValueTable scaled = then_line(ValueTable(2), 1.0 / 255, 0);
  const ValueTable halves = then_cast(scaled, DType::float16);
  for (const ValueTable& table :
       {ValueTable(2), then_cast(halves, DType::float32), then_cast(halves, DType::bfloat16),
        then_cast(scaled, DType::boolean), then_cast(scaled, DType::uint8),
        then_cast(scaled, DType::float64)}) {
    EXPECT_FALSE(table.is_linear()) << to_string(table.values().dtype());
    expect_writes_its_entries(table);
  }
}

}  // namespace
}  // namespace headrace::detail
