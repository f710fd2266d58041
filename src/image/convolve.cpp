// Filtering down columns vectorises by itself. To filter along rows in the same way, a strip of
// rows is transposed first, so that each lane holds one row, and the results are transposed back.

#include "src/image/convolve.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "src/base/core/little_endian.h"
#include "src/image/axis_filter.h"
#include "src/image/write_pixels.h"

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

HWY_INLINE Vector add_tap(Vector sum, Vector values, Vector weight) {
  return hn::Add(sum, hn::Mul(values, weight));
}

#if HWY_TARGET == HWY_SCALAR

template <int byte>
HWY_INLINE Vector byte_of(Vector words) {
  return hn::And(hn::ShiftRight<8 * byte>(words), hn::Set(ints, 255));
}

HWY_INLINE Vector to_bytes(Vector a, Vector b, Vector c, Vector d) {
  std::uint32_t word = 0;
  for (const Vector sum : {d, c, b, a}) {
    word = word << 8 | std::clamp(hn::GetLane(sum) >> weight_bits, 0, 255);
  }
  return hn::Set(ints, word);
}

HWY_INLINE Vector load_words(const std::uint8_t* bytes) {
  return hn::Set(ints, load_little_endian<std::int32_t>(bytes));
}

HWY_INLINE void store_words(Vector words, std::uint8_t* bytes) {
  store_little_endian(hn::GetLane(words), bytes);
}

HWY_INLINE void load_group(const Rows<const std::uint8_t>& rows, int offset, std::int32_t* strip) {
  std::copy_n(rows[0] + offset, group, strip);
}

HWY_INLINE void store_group(const std::int32_t* words, const Rows<std::uint8_t>& rows, int offset) {
  for (int i = 0; i < group; ++i) rows[0][offset + i] = words[i / 4] >> (i % 4 * 8);
}

#else

constexpr hn::Repartition<std::uint8_t, Ints> word_bytes;

/// One of the four bytes in each lane.
template <int byte>
HWY_INLINE Vector byte_of(Vector words) {
  if constexpr (byte == 0) return hn::And(words, hn::Set(ints, 255));
  // A set top bit selects zero.
  constexpr auto first = static_cast<std::int32_t>(0x80808000 + byte);
  alignas(16) static constexpr std::array places = {first, first + 4, first + 8, first + 12};
  return hn::TableLookupBytesOr0(words, hn::LoadDup128(ints, places.data()));
}

/// Makes four sums the four bytes of each lane.
HWY_INLINE Vector to_bytes(Vector a, Vector b, Vector c, Vector d) {
  const hn::Repartition<std::int16_t, Ints> shorts;
  const auto both = [&](Vector low, Vector high) HWY_ATTR {
    const auto levels = hn::OddEven(hn::BitCast(shorts, hn::ShiftRight<weight_bits - 16>(high)),
                                    hn::BitCast(shorts, hn::ShiftRight<weight_bits>(low)));
    return hn::Min(hn::Max(levels, hn::Zero(shorts)), hn::Set(shorts, 255));
  };
  return hn::BitCast(ints, hn::Or(both(a, c), hn::ShiftLeft<8>(both(b, d))));
}

HWY_INLINE Vector load_words(const std::uint8_t* bytes) {
  return hn::BitCast(ints, hn::LoadU(word_bytes, bytes));
}

HWY_INLINE void store_words(Vector words, std::uint8_t* bytes) {
  hn::StoreU(hn::BitCast(word_bytes, words), word_bytes, bytes);
}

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
    std::int32_t* next = strip + 4 * word * lanes;
    hn::Store(byte_of<0>(bytes), ints, next);
    hn::Store(byte_of<1>(bytes), ints, next + lanes);
    hn::Store(byte_of<2>(bytes), ints, next + 2 * lanes);
    hn::Store(byte_of<3>(bytes), ints, next + 3 * lanes);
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

// Where `known_count` is not 0 it is the taps' count, and their loop is unrolled.

/// Four neighbouring outputs, as the four bytes of each lane.
template <int known_count>
HWY_INLINE Vector filter_four(const std::int32_t* strip, const int* first,
                              const std::int32_t* weights, int count) {
  if (known_count > 0) count = known_count;
  const auto add = [&](Vector sum, int output, int tap) HWY_ATTR {
    const std::int32_t* inputs = strip + std::ptrdiff_t{first[output]} * lanes;
    return add_tap(sum, hn::Load(ints, inputs + std::ptrdiff_t{tap} * lanes),
                   hn::Set(ints, weights[std::ptrdiff_t{output} * count + tap]));
  };
  Vector a = start_sum();
  Vector b = a;
  Vector c = a;
  Vector d = a;
  for (int tap = 0; tap < count; ++tap) {
    a = add(a, 0, tap);
    b = add(b, 1, tap);
    c = add(c, 2, tap);
    d = add(d, 3, tap);
  }
  return to_bytes(a, b, c, d);
}

template <int known_count>
void filter_strip(const std::int32_t* strip, const Taps& taps, const Rows<std::uint8_t>& rows) {
  const int* first = taps.first.data();
  const std::int32_t* weights = taps.weights.data();
  const int count = taps.count;
  for (int output = 0; output < taps.outputs; output += group) {
    HWY_ALIGN std::array<std::int32_t, 4 * lanes> words;
    for (int word = 0; word < 4; ++word, first += 4, weights += std::ptrdiff_t{4} * count) {
      hn::Store(filter_four<known_count>(strip, first, weights, count), ints, &words[word * lanes]);
    }
    store_group(words.data(), rows, output);
  }
}

/// Makes one row from the rows that start at `top`. All are `width` long, in whole vectors.
template <int known_count>
void filter_rows(const std::uint8_t* top, int width, const std::int32_t* HWY_RESTRICT weights,
                 int count, std::uint8_t* HWY_RESTRICT output) {
  if (known_count > 0) count = known_count;
  for (int column = 0; column < width; column += 4 * lanes) {
    Vector a = start_sum();
    Vector b = a;
    Vector c = a;
    Vector d = a;
    for (int tap = 0; tap < count; ++tap) {
      const Vector words = load_words(top + std::ptrdiff_t{tap} * width + column);
      const Vector weight = hn::Set(ints, weights[tap]);
      a = add_tap(a, byte_of<0>(words), weight);
      b = add_tap(b, byte_of<1>(words), weight);
      c = add_tap(c, byte_of<2>(words), weight);
      d = add_tap(d, byte_of<3>(words), weight);
    }
    store_words(to_bytes(a, b, c, d), output + column);
  }
}

struct Kernels {
  decltype(filter_strip<0>)* across;
  decltype(filter_rows<0>)* down;
};

/// Enlarging, and shrinking by up to half, take so few taps that a loop over them would dominate.
Kernels kernels_for(const Taps& taps) {
  if (taps.count == 2) return {filter_strip<2>, filter_rows<2>};
  if (taps.count == 3) return {filter_strip<3>, filter_rows<3>};
  if (taps.count == 4) return {filter_strip<4>, filter_rows<4>};
  return {filter_strip<0>, filter_rows<0>};
}

/// The result's rows are padded to whole groups and vectors.
ImageView filter_across(const ImageView& image, const Taps& taps, Scratch& scratch) {
  const Size padded{image.size.height, round_up(taps.outputs, std::max(group, 4 * lanes))};
  const auto output = scratch.allocate<std::uint8_t>(image.channels * padded.area());
  const int length = image.size.width;
  const auto strip = scratch.allocate<std::int32_t>(std::size_t{lanes} * std::max(length, group));
  const auto filter = kernels_for(taps).across;

  for (int channel = 0; channel < image.channels; ++channel) {
    for (int top = 0; top < image.size.height; top += lanes) {
      Rows<const std::uint8_t> from;
      Rows<std::uint8_t> to;
      for (int lane = 0; lane < lanes; ++lane) {
        const int row = std::min(top + lane, image.size.height - 1);
        from[lane] = image.at(channel, row, 0);
        to[lane] = &output[channel * padded.area() + std::int64_t{row} * padded.width];
      }
      load_strip(from, length, strip.data());
      filter(strip.data(), taps, to);
    }
  }
  return ImageView::planar(output.data(), image.channels, padded);
}

ImageView filter_down(const ImageView& image, const Taps& taps, Scratch& scratch) {
  const Size size{taps.outputs, image.size.width};
  const auto output = scratch.allocate<std::uint8_t>(image.channels * size.area());
  const auto filter = kernels_for(taps).down;
  std::uint8_t* next = output.data();
  for (int channel = 0; channel < image.channels; ++channel) {
    for (int row = 0; row < size.height; ++row, next += size.width) {
      filter(image.at(channel, taps.first[row], 0), size.width,
             &taps.weights[std::ptrdiff_t{row} * taps.count], taps.count, next);
    }
  }
  return ImageView::planar(output.data(), image.channels, size);
}

/// Separates three interleaved channels, as libraries decode them.
ImageView separate_rgb(const ImageView& image, Scratch& scratch) {
  const hn::CappedTag<std::uint8_t, 4 * lanes> bytes;
  constexpr int step = static_cast<int>(hn::MaxLanes(bytes));
  const std::int64_t plane = image.size.area();
  const int width = image.size.width;
  const auto output = scratch.allocate<std::uint8_t>(3 * plane);
  if (width < step) write_pixels(image, output.data());
  for (int row = 0; row < image.size.height && width >= step; ++row) {
    for (int next = 0; next < width; next += step) {
      const int column = std::min(next, width - step);
      std::uint8_t* first = &output[std::int64_t{row} * width + column];
      hn::Vec<decltype(bytes)> red;
      hn::Vec<decltype(bytes)> green;
      hn::Vec<decltype(bytes)> blue;
      hn::LoadInterleaved3(bytes, image.at(0, row, column), red, green, blue);
      hn::StoreU(red, bytes, first);
      hn::StoreU(green, bytes, first + plane);
      hn::StoreU(blue, bytes, first + 2 * plane);
    }
  }
  return ImageView::planar(output.data(), 3, image.size);
}

ImageView with_contiguous_rows(const ImageView& image, Scratch& scratch) {
  if (image.column_step == 1) return image;
  if (image.channels == 3 && image.channel_step == 1 && image.column_step == 3) {
    return separate_rgb(image, scratch);
  }
  const auto copy = scratch.allocate<std::uint8_t>(image.channels * image.size.area());
  write_pixels(image, copy.data());
  return ImageView::planar(copy.data(), image.channels, image.size);
}

}  // namespace

ImageView convolve(const ImageView& image, const Taps& across, const Taps& down, Scratch& scratch) {
  const ImageView rows = filter_across(with_contiguous_rows(image, scratch), across, scratch);
  return filter_down(rows, down, scratch).cropped(Window::whole({down.outputs, across.outputs}));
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
