#include "src/image/linear_table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "src/threads/floating_point.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/linear_table.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <bool is_mirrored>
void write_channel(const ImageView image, int channel, const LinearTable table, float* output) {
  const hn::CappedTag<float, 16> floats;
  const hn::Rebind<std::int32_t, decltype(floats)> ints;
  const hn::Rebind<std::uint8_t, decltype(floats)> bytes;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const int width = image.size.width;
  for (int row = 0; row < image.size.height; ++row, output += width) {
    const std::uint8_t* line = image.at(channel, row, 0);
    for (int next = 0; next < width; next += lanes) {
      const int column = std::min(next, width - lanes);
      const std::uint8_t* first = is_mirrored ? line - (column + lanes - 1) : line + column;
      auto values = hn::ConvertTo(floats, hn::PromoteTo(ints, hn::LoadU(bytes, first)));
      if constexpr (is_mirrored) values = hn::Reverse(floats, values);
      const auto most =
          hn::Add(hn::Mul(values, hn::Set(floats, table.high)), hn::Set(floats, table.shift));
      hn::StoreU(hn::Add(most, hn::Mul(values, hn::Set(floats, table.low))), floats,
                 output + column);
    }
  }
}

}  // namespace

void write_linear(const ImageView& image, std::span<const LinearTable> tables, float* output) {
  const auto write = image.column_step == 1 ? write_channel<false> : write_channel<true>;
  for (int channel = 0; channel < image.channels; ++channel, output += image.size.area()) {
    write(image, channel, tables[channel], output);
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {
namespace {

/// The middle of the slopes through the first entry whose values round to all the others.
double slope_of(std::span<const float> entries) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  double least = -infinity;
  double most = infinity;
  for (int byte = 1; byte < 256; ++byte) {
    const auto slope_to_edge = [&](float direction) {
      const double edge = (double{entries[byte]} + std::nextafter(entries[byte], direction)) / 2;
      return (edge - entries[0]) / byte;
    };
    least = std::max(least, slope_to_edge(-infinity));
    most = std::min(most, slope_to_edge(infinity));
  }
  return (least + most) / 2;
}

bool gives(const LinearTable& table, std::span<const float> entries) {
  for (int byte = 0; byte < 256; ++byte) {
    const auto value = static_cast<float>(byte);
    const float result = (value * table.high + table.shift) + value * table.low;
    if (std::bit_cast<std::uint32_t>(result) != std::bit_cast<std::uint32_t>(entries[byte])) {
      return false;
    }
  }
  return true;
}

}  // namespace

HWY_EXPORT(write_linear);

std::vector<LinearTable> as_linear(const Tensor& table) {
  if (table.dtype() != DType::float32) return {};
  const DefaultFloatingPoint as_on_the_workers;
  std::vector<LinearTable> tables;
  for (auto rest = table.values<float>(); !rest.empty(); rest = rest.subspan(256)) {
    const double slope = slope_of(rest);
    if (!(std::abs(slope) < std::numeric_limits<float>::max())) return {};
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(slope));
    // To the nearest 16 significant bits.
    const auto high = std::bit_cast<float>((bits + 0x80) & ~0xFFU);
    tables.push_back({high, static_cast<float>(slope - high), rest[0]});
    if (!gives(tables.back(), rest)) return {};
  }
  return tables;
}

bool suits_linear(const ImageView& image) {
  return std::abs(image.column_step) == 1 && image.size.width >= 16;
}

void write_linear(const ImageView& image, std::span<const LinearTable> tables, float* output) {
  HWY_DYNAMIC_DISPATCH(write_linear)(image, tables, output);
}

}  // namespace headrace::detail
#endif
