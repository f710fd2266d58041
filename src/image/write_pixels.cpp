#include "src/image/write_pixels.h"

#include <bit>
#include <cstring>

#include "src/base/core/elements.h"
#include "src/image/pick_pixels.h"

namespace headrace::detail {
namespace {

/// Calls `write(channel, first byte, count)` for each row, or each plane where rows are adjacent.
template <typename Write>
void for_each_line(const ImageView& image, const Write& write) {
  const bool adjacent = image.row_step == image.size.width * image.column_step;
  const int lines = adjacent ? 1 : image.size.height;
  const std::int64_t length = adjacent ? image.size.area() : image.size.width;
  for (int channel = 0; channel < image.channels; ++channel) {
    for (int line = 0; line < lines; ++line) write(channel, image.at(channel, line, 0), length);
  }
}

template <typename T>
void look_up(const std::uint8_t* __restrict input, std::ptrdiff_t step, std::int64_t count,
             const T* __restrict table, T* __restrict output) {
  // A batch is rarely in the cache, and the processor does not fetch far enough ahead by itself.
  constexpr std::int64_t line = 64 / sizeof(T);
  constexpr std::uintptr_t bytes_ahead = 2048;
  std::int64_t next = 0;
  for (; next + line <= count; next += line) {
    __builtin_prefetch(
        std::bit_cast<void*>(std::bit_cast<std::uintptr_t>(output + next) + bytes_ahead));
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < line; ++i) output[next + i] = table[input[(next + i) * step]];
  }
  for (; next < count; ++next) output[next] = table[input[next * step]];
}

}  // namespace

void write_pixels(const ImageView& image, std::uint8_t* output) {
  const std::ptrdiff_t step = image.column_step;
  for_each_line(image, [&](int /*channel*/, const std::uint8_t* input, std::int64_t count) {
    std::uint8_t* __restrict line = output;
    output += count;
    if (step == 1) {
      std::memcpy(line, input, count);
      return;
    }
    if (step == -1) return copy_backwards(input, count, line);
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < count; ++i) line[i] = input[i * step];
  });
}

void write_pixels(const ImageView& image, const Tensor& table, std::byte* output) {
  visit_dtype(table.dtype(), [&]<typename T>(T) {
    const T* entries = table.values<T>().data();
    T* next = reinterpret_cast<T*>(output);
    for_each_line(image, [&](int channel, const std::uint8_t* input, std::int64_t count) {
      look_up(input, image.column_step, count, entries + std::ptrdiff_t{256} * channel, next);
      next += count;
    });
  });
}

void write_interleaved(const ImageView& image, const Tensor& table, std::byte* output) {
  const std::ptrdiff_t channels = image.channels;
  const std::ptrdiff_t step = image.column_step;
  const int width = image.size.width;
  visit_dtype(table.dtype(), [&]<typename T>(T) {
    T* line = reinterpret_cast<T*>(output);
    for (int row = 0; row < image.size.height; ++row, line += width * channels) {
      for (int channel = 0; channel < channels; ++channel) {
        const T* entries = table.values<T>().data() + std::ptrdiff_t{256} * channel;
        const std::uint8_t* input = image.at(channel, row, 0);
        T* __restrict first = line + channel;
        for (int i = 0; i < width; ++i) first[i * channels] = entries[input[i * step]];
      }
    }
  });
}

}  // namespace headrace::detail
