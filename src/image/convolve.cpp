// Filtering down columns vectorises by itself. To filter along rows in the same way, a strip of
// rows is transposed first, so that each lane holds one row, and the results are transposed back.

#include "src/image/convolve.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "src/image/axis_filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/image/convolve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_HAVE_SCALABLE || HWY_TARGET == HWY_SVE_256
using Ints = hn::FixedTag<std::int32_t, 4>;
#else
using Ints = hn::ScalableTag<std::int32_t>;
#endif
using Vector = hn::Vec<Ints>;
constexpr Ints ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(ints));
constexpr int group = convolve_group;

/// Where each lane's row is.
template <typename Byte>
using Rows = std::array<Byte*, lanes>;

int round_up(int count, int multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

HWY_INLINE Vector start_sum() {
  return hn::Set(ints, 1 << (weight_bits - 1));
}

HWY_INLINE Vector add_tap(Vector sum, Vector values, std::int32_t weight) {
  return hn::Add(sum, hn::Mul(values, hn::Set(ints, weight)));
}

HWY_INLINE Vector to_byte(Vector sum) {
  return hn::Min(hn::Max(hn::ShiftRight<weight_bits>(sum), hn::Zero(ints)), hn::Set(ints, 255));
}

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE void load_group(const Rows<const std::uint8_t>& rows, int offset, std::int32_t* strip) {
  std::copy_n(rows[0] + offset, group, strip);
}

HWY_INLINE void store_group(const std::int32_t* words, const Rows<std::uint8_t>& rows, int offset) {
  for (int i = 0; i < group; ++i) rows[0][offset + i] = words[i / 4] >> (i % 4 * 8);
}

#else

/// Sixteen bytes from every fourth row, one row for each 128-bit block of the vector.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const std::uint8_t* const* rows, int offset) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::BitCast(tag, hn::LoadU(hn::Repartition<std::uint8_t, Tag>(), *rows + offset));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, rows + hn::MaxLanes(half), offset),
                       load_blocks(half, rows, offset));
  }
}

template <typename Tag>
HWY_INLINE void store_blocks(Tag /*tag*/, hn::Vec<Tag> blocks, std::uint8_t* const* rows,
                             int offset) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    const hn::Repartition<std::uint8_t, Tag> bytes;
    hn::StoreU(hn::BitCast(bytes, blocks), bytes, *rows + offset);
  } else {
    const hn::Half<Tag> half;
    store_blocks(half, hn::LowerHalf(half, blocks), rows, offset);
    store_blocks(half, hn::UpperHalf(half, blocks), rows + hn::MaxLanes(half), offset);
  }
}

/// Transposes the 4x4 words in each block, and gives `use` each result and its number.
template <typename Use>
HWY_INLINE void transpose(Vector a, Vector b, Vector c, Vector d, const Use& use) {
  const Vector low_ac = hn::InterleaveLower(ints, a, c);
  const Vector low_bd = hn::InterleaveLower(ints, b, d);
  const Vector high_ac = hn::InterleaveUpper(ints, a, c);
  const Vector high_bd = hn::InterleaveUpper(ints, b, d);
  use(0, hn::InterleaveLower(ints, low_ac, low_bd));
  use(1, hn::InterleaveUpper(ints, low_ac, low_bd));
  use(2, hn::InterleaveLower(ints, high_ac, high_bd));
  use(3, hn::InterleaveUpper(ints, high_ac, high_bd));
}

/// Turns a group of bytes from each row into as many vectors, with a row in each lane.
HWY_INLINE void load_group(const Rows<const std::uint8_t>& rows, int offset, std::int32_t* strip) {
  const auto load = [&](int row) HWY_ATTR { return load_blocks(ints, &rows[row], offset); };
  transpose(load(0), load(1), load(2), load(3), [&](int word, Vector bytes) HWY_ATTR {
    const Vector mask = hn::Set(ints, 255);
    std::int32_t* next = strip + 4 * word * lanes;
    hn::Store(hn::And(bytes, mask), ints, next);
    hn::Store(hn::And(hn::ShiftRight<8>(bytes), mask), ints, next + lanes);
    hn::Store(hn::And(hn::ShiftRight<16>(bytes), mask), ints, next + 2 * lanes);
    hn::Store(hn::And(hn::ShiftRight<24>(bytes), mask), ints, next + 3 * lanes);
  });
}

/// Turns four vectors, each with four bytes of a row in each lane, back into rows.
HWY_INLINE void store_group(const std::int32_t* words, const Rows<std::uint8_t>& rows, int offset) {
  const auto load = [&](int word) HWY_ATTR { return hn::Load(ints, words + word * lanes); };
  transpose(load(0), load(1), load(2), load(3), [&](int row, Vector blocks) HWY_ATTR {
    store_blocks(ints, blocks, &rows[row], offset);
  });
}

#endif

/// Transposes `length` bytes of each row into `strip`, and reads none past them.
void load_strip(Rows<const std::uint8_t> rows, int length, std::int32_t* strip) {
  std::array<std::array<std::uint8_t, group>, lanes> padded{};
  if (length < group) {
    for (int lane = 0; lane < lanes; ++lane) {
      std::memcpy(padded[lane].data(), rows[lane], length);
      rows[lane] = padded[lane].data();
    }
  }
  for (int offset = 0; offset < length; offset += group) {
    const int start = std::max(0, std::min(offset, length - group));
    load_group(rows, start, strip + std::ptrdiff_t{start} * lanes);
  }
}

/// Four neighbouring outputs, as the four bytes of each lane.
HWY_INLINE Vector filter_four(const std::int32_t* strip, std::ptrdiff_t step, const Taps& taps,
                              int output) {
  const int* first = taps.first.data() + output;
  const std::int32_t* weights = taps.weights.data() + std::ptrdiff_t{output} * taps.count;
  Vector a = start_sum();
  Vector b = a;
  Vector c = a;
  Vector d = a;
  for (int tap = 0; tap < taps.count; ++tap, strip += step) {
    a = add_tap(a, hn::Load(ints, strip + first[0] * step), weights[tap]);
    b = add_tap(b, hn::Load(ints, strip + first[1] * step), weights[taps.count + tap]);
    c = add_tap(c, hn::Load(ints, strip + first[2] * step), weights[2 * taps.count + tap]);
    d = add_tap(d, hn::Load(ints, strip + first[3] * step), weights[3 * taps.count + tap]);
  }
  return hn::Or(hn::Or(to_byte(a), hn::ShiftLeft<8>(to_byte(b))),
                hn::Or(hn::ShiftLeft<16>(to_byte(c)), hn::ShiftLeft<24>(to_byte(d))));
}

void filter_strip(const std::int32_t* strip, std::ptrdiff_t step, const Taps& taps,
                  const Rows<std::uint8_t>& rows) {
  for (int output = 0; output < taps.outputs; output += group) {
    HWY_ALIGN std::array<std::int32_t, 4 * lanes> words;
    for (int word = 0; word < 4; ++word) {
      hn::Store(filter_four(strip, step, taps, output + 4 * word), ints, &words[word * lanes]);
    }
    store_group(words.data(), rows, output);
  }
}

/// The result's rows are padded to whole groups.
ImageView filter_across(const ImageView& image, const Taps& taps, Scratch& scratch) {
  const Size padded{image.size.height, round_up(taps.outputs, group)};
  const auto output = scratch.allocate<std::uint8_t>(image.channels * padded.area());
  const int length = image.size.width * static_cast<int>(image.column_step);
  const auto strip = scratch.allocate<std::int32_t>(std::size_t{lanes} * std::max(length, group));

  for (int top = 0; top < image.size.height; top += lanes) {
    for (int channel = 0; channel < image.channels; ++channel) {
      Rows<const std::uint8_t> from;
      Rows<std::uint8_t> to;
      for (int lane = 0; lane < lanes; ++lane) {
        const int row = std::min(top + lane, image.size.height - 1);
        from[lane] = image.at(channel, row, 0);
        to[lane] = &output[channel * padded.area() + std::int64_t{row} * padded.width];
      }
      // Interleaved channels share one strip.
      const int within = image.column_step == 1 ? 0 : channel;
      if (within == 0) load_strip(from, length, strip.data());
      filter_strip(&strip[within * lanes], image.column_step * lanes, taps, to);
    }
  }
  return ImageView::planar(output.data(), image.channels, padded);
}

ImageView filter_down(const ImageView& image, const Taps& taps, Scratch& scratch) {
  const hn::Rebind<std::uint8_t, Ints> bytes;
  const Size size{taps.outputs, image.size.width};
  const auto output = scratch.allocate<std::uint8_t>(image.channels * size.area());
  const int count = taps.count;
  std::uint8_t* next = output.data();
  for (int channel = 0; channel < image.channels; ++channel) {
    for (int row = 0; row < size.height; ++row) {
      const std::int32_t* weights = &taps.weights[std::ptrdiff_t{row} * count];
      const std::uint8_t* top = image.at(channel, taps.first[row], 0);
      for (int column = 0; column < size.width; column += lanes, next += lanes) {
        Vector sum = start_sum();
        const std::uint8_t* input = top + column;
        for (int tap = 0; tap < count; ++tap, input += size.width) {
          sum = add_tap(sum, hn::PromoteTo(ints, hn::LoadU(bytes, input)), weights[tap]);
        }
        hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<weight_bits>(sum)), bytes, next);
      }
    }
  }
  return ImageView::planar(output.data(), image.channels, size);
}

}  // namespace

ImageView convolve(const ImageView& image, const Taps& across, const Taps& down, Scratch& scratch) {
  const ImageView padded = filter_down(filter_across(image, across, scratch), down, scratch);
  return padded.cropped(Window::whole({down.outputs, across.outputs}));
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(convolve);

ImageView convolve(const ImageView& image, const Taps& across, const Taps& down, Scratch& scratch) {
  return HWY_DYNAMIC_DISPATCH(convolve)(image, across, down, scratch);
}

}  // namespace headrace::detail
#endif
