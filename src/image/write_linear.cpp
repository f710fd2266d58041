#include <algorithm>
#include <bit>

#include "src/image/linear_table.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/write_linear.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> floats;
using Floats = hn::Vec<decltype(floats)>;

/// Writing past the caches ends with a wait, which less than this does not repay.
constexpr std::int64_t fewest_streamed_floats = 2048;

HWY_INLINE Floats on_line(Floats bytes, float slope, float start) {
  return hn::MulAdd(bytes, hn::Set(floats, slope), hn::Set(floats, start));
}

HWY_INLINE Floats entries_of(Floats bytes, const LinearTable& table) {
  const auto& [line, earlier, gain] = table;
  Floats fine = on_line(bytes, line.fine_slope, line.fine_start);
  if (gain != 0) {
    const Floats coarse = on_line(bytes, earlier.slope, earlier.start);
    const Floats rounded = hn::Add(coarse, on_line(bytes, earlier.fine_slope, earlier.fine_start));
    fine = hn::MulAdd(hn::Sub(rounded, coarse), hn::Set(floats, gain), fine);
  }
  return hn::Add(on_line(bytes, line.slope, line.start), fine);
}

void write_channel(const ImageView image, int channel, const LinearTable table, bool streams,
                   float* output) {
  const hn::Rebind<std::int32_t, decltype(floats)> ints;
  const hn::Rebind<std::uint8_t, decltype(floats)> bytes;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const int width = image.size.width;
  const bool is_mirrored = image.column_step < 0;
  for (int row = 0; row < image.size.height; ++row, output += width) {
    const std::uint8_t* line = image.at(channel, row, 0);
    for (int next = 0; next < width; next += lanes) {
      const int column = std::min(next, width - lanes);
      const std::uint8_t* first = is_mirrored ? line - (column + lanes - 1) : line + column;
      Floats values = hn::ConvertTo(floats, hn::PromoteTo(ints, hn::LoadU(bytes, first)));
      if (is_mirrored) values = hn::Reverse(floats, values);
      if (streams) {
        hn::Stream(entries_of(values, table), floats, output + column);
      } else {
        hn::StoreU(entries_of(values, table), floats, output + column);
      }
    }
  }
}

}  // namespace

void write_linear(const ImageView& image, std::span<const LinearTable> tables, NextRead next_read,
                  float* output) {
  const bool has_whole_cache_lines =
      std::bit_cast<std::uintptr_t>(output) % 64 == 0 && image.size.width % 16 == 0;
  const bool streams = next_read == NextRead::later && has_whole_cache_lines &&
                       image.channels * image.size.area() >= fewest_streamed_floats;
  for (int channel = 0; channel < image.channels; ++channel, output += image.size.area()) {
    write_channel(image, channel, tables[channel], streams, output);
  }
  if (streams) hwy::FlushStream();
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(write_linear);

bool suits_linear(const ImageView& image) {
  return std::abs(image.column_step) == 1 && image.size.width >= 16;
}

void write_linear(const ImageView& image, std::span<const LinearTable> tables, NextRead next_read,
                  float* output) {
  HWY_DYNAMIC_DISPATCH(write_linear)(image, tables, next_read, output);
}

}  // namespace headrace::detail
#endif
