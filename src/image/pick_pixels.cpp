// In enlarging and in padding, sixteen neighbouring outputs come from no more inputs than that, so
// one shuffle of bytes makes them.

#include "src/image/pick_pixels.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/pick_pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint8_t, 16> bytes;
constexpr int lanes = static_cast<int>(hn::MaxLanes(bytes));

/// So few rows stay in the nearest cache from one strip of columns to the next.
constexpr std::size_t rows_at_once = 32;

/// A strip of columns, and where its first row goes.
struct Strip {
  std::span<const int> rows;
  std::span<const int> columns;
  std::uint8_t* output;
  std::size_t row_step;
};

void pick_each(const ImageView image, int channel, Strip strip) {
  for (const int row : strip.rows) {
    const std::uint8_t* line = image.at(channel, row, 0);
    std::uint8_t* next = strip.output;
#pragma GCC unroll 4
    for (const int column : strip.columns) *next++ = line[column * image.column_step];
    strip.output += strip.row_step;
  }
}

/// False, if the inputs of a row are not all within one vector.
bool pick_by_shuffle(const ImageView image, int channel, Strip strip) {
  const auto [least, most] = std::ranges::minmax(strip.columns);
  if (lanes == 1 || most - least >= lanes) return false;
  const int first = std::min(least, image.size.width - lanes);
  std::array<std::uint8_t, lanes> places{};
  for (int lane = 0; lane < lanes; ++lane) places[lane] = strip.columns[lane] - first;
  const auto order = hn::LoadU(bytes, places.data());
  for (const int row : strip.rows) {
    const auto inputs = hn::LoadU(bytes, image.at(channel, row, first));
    hn::StoreU(hn::TableLookupBytes(inputs, order), bytes, strip.output);
    strip.output += strip.row_step;
  }
  return true;
}

}  // namespace

void pick_pixels(const ImageView& image, std::span<const int> rows, std::span<const int> columns,
                 std::uint8_t* output) {
  const std::size_t width = columns.size();
  const bool may_shuffle = image.column_step == 1 && image.size.width >= lanes && width >= lanes;
  for (int channel = 0; channel < image.channels; ++channel) {
    for (std::size_t top = 0; top < rows.size(); top += rows_at_once) {
      const auto band = rows.subspan(top, std::min(rows_at_once, rows.size() - top));
      if (!may_shuffle) pick_each(image, channel, {band, columns, output, width});
      for (std::size_t next = 0; may_shuffle && next < width; next += lanes) {
        const std::size_t column = std::min(next, width - lanes);
        const Strip strip{band, columns.subspan(column, lanes), output + column, width};
        if (!pick_by_shuffle(image, channel, strip)) pick_each(image, channel, strip);
      }
      output += band.size() * width;
    }
  }
}

void copy_backwards(const std::uint8_t* HWY_RESTRICT first, std::int64_t count,
                    std::uint8_t* HWY_RESTRICT output) {
  for (std::int64_t i = 0; i < count; ++i) output[i] = first[-i];
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(pick_pixels);
HWY_EXPORT(copy_backwards);

void copy_backwards(const std::uint8_t* first, std::int64_t count, std::uint8_t* output) {
  HWY_DYNAMIC_DISPATCH(copy_backwards)(first, count, output);
}

void pick_pixels(const ImageView& image, std::span<const int> rows, std::span<const int> columns,
                 std::uint8_t* output) {
  HWY_DYNAMIC_DISPATCH(pick_pixels)(image, rows, columns, output);
}

}  // namespace headrace::detail
#endif
