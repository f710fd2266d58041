#include <algorithm>
#include <bit>
#include <type_traits>

#include "src/image/linear_table.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/write_linear.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/base/core/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

/// Writing past the caches ends with a wait, which less than this does not repay.
constexpr std::size_t fewest_streamed_bytes = 8192;

HWY_INLINE Floats on_line(Floats bytes, float slope, float start) {
  return hn::MulAdd(bytes, hn::Set(floats, slope), hn::Set(floats, start));
}

template <bool has_earlier>
HWY_INLINE Floats entries_of(Floats bytes, const LinearTable& table) {
  const auto& [line, earlier, gain] = table;
  Floats fine = on_line(bytes, line.fine_slope, line.fine_start);
  if constexpr (has_earlier) {
    const Floats coarse = on_line(bytes, earlier.slope, earlier.start);
    const Floats rounded = hn::Add(coarse, on_line(bytes, earlier.fine_slope, earlier.fine_start));
    fine = hn::MulAdd(hn::Sub(rounded, coarse), hn::Set(floats, gain), fine);
  }
  return hn::Add(on_line(bytes, line.slope, line.start), fine);
}

template <typename Tag, typename Vector>
HWY_INLINE void store_lanes(Vector lanes, Tag tag, bool streams, hn::TFromD<Tag>* output) {
  // No instruction streams less than 16 bytes.
  if constexpr (hn::MaxLanes(Tag()) * sizeof(*output) >= 16) {
    if (streams) return hn::Stream(lanes, tag, output);
  }
  hn::StoreU(lanes, tag, output);
}

template <typename T>
HWY_INLINE void store(Floats values, bool streams, T* output) {
  if constexpr (std::is_same_v<T, float>) {
    store_lanes(values, floats, streams, output);
  } else {
    store_lanes(narrowed(values, T()), shorts, streams, reinterpret_cast<std::uint16_t*>(output));
  }
}

/// A row may be only two vectors long, so the tests are made outside the loops.
template <bool has_earlier, bool is_mirrored, bool streams, typename T>
void write_channel(const ImageView image, int channel, const LinearTable table, T* output) {
  const hn::Rebind<std::uint8_t, decltype(floats)> bytes;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const int width = image.size.width;
  for (int row = 0; row < image.size.height; ++row, output += width) {
    const std::uint8_t* line = image.at(channel, row, 0);
    for (int next = 0; next < width; next += lanes) {
      const int column = std::min(next, width - lanes);
      const std::uint8_t* first = is_mirrored ? line - (column + lanes - 1) : line + column;
      Floats values = hn::ConvertTo(floats, hn::PromoteTo(ints, hn::LoadU(bytes, first)));
      if (is_mirrored) values = hn::Reverse(floats, values);
      store(entries_of<has_earlier>(values, table), streams, output + column);
    }
  }
}

template <typename Function>
HWY_INLINE void with_constant(bool flag, const Function& function) {
  flag ? function(std::true_type()) : function(std::false_type());
}

template <typename T>
void write_channels(const ImageView& image, std::span<const LinearTable> tables, NextRead next_read,
                    std::byte* bytes) {
  T* output = reinterpret_cast<T*>(bytes);
  const bool has_aligned_vectors =
      std::bit_cast<std::uintptr_t>(output) % 64 == 0 && image.size.width % 16 == 0;
  const bool streams = next_read == NextRead::later && has_aligned_vectors &&
                       image.channels * image.size.area() * sizeof(T) >= fewest_streamed_bytes;
  for (int channel = 0; channel < image.channels; ++channel, output += image.size.area()) {
    const LinearTable& table = tables[channel];
    with_constant(table.gain != 0, [&](auto has_earlier) HWY_ATTR {
      with_constant(image.column_step < 0, [&](auto is_mirrored) HWY_ATTR {
        with_constant(streams, [&](auto is_streamed) HWY_ATTR {
          write_channel<has_earlier, is_mirrored, is_streamed>(image, channel, table, output);
        });
      });
    });
  }
  if (streams) hwy::FlushStream();
}

}  // namespace

void write_linear(const ImageView& image, std::span<const LinearTable> tables, NextRead next_read,
                  DType dtype, std::byte* output) {
  if (dtype == DType::float16) return write_channels<Float16>(image, tables, next_read, output);
  if (dtype == DType::bfloat16) return write_channels<BFloat16>(image, tables, next_read, output);
  write_channels<float>(image, tables, next_read, output);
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
                  DType dtype, std::byte* output) {
  HWY_DYNAMIC_DISPATCH(write_linear)(image, tables, next_read, dtype, output);
}

}  // namespace headrace::detail
#endif
