#include "datasets/containers/npy_layout.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "src/base/core/elements.h"
#include "src/image/shape.h"

namespace headrace::detail {
namespace {

std::vector<std::int64_t> steps_of(const Shape& shape, std::size_t width, bool is_fortran) {
  std::vector<std::int64_t> steps(shape.size());
  auto step = static_cast<std::int64_t>(width);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = is_fortran ? i : shape.size() - 1 - i;
    steps[axis] = step;
    step *= shape[axis];
  }
  return steps;
}

float half_to_float(std::uint16_t half) {
  const float value = Float16::from_bits(half);
  return std::isnan(value) ? std::copysign(std::numeric_limits<float>::quiet_NaN(), value) : value;
}

}  // namespace

NpyLayout NpyLayout::of_whole(const NpyHeader& header, std::string_view source) {
  return {header, 0, source};
}

NpyLayout NpyLayout::of_row(const NpyHeader& header, std::string_view source) {
  return {header, 1, source};
}

NpyLayout::NpyLayout(const NpyHeader& header, std::size_t first_axis, std::string_view source)
    : dtype_(header.dtype),
      width_(header.width),
      is_swapped_(header.is_swapped),
      shape_(header.shape.begin() + first_axis, header.shape.end()),
      steps_(steps_of(header.shape, header.width, header.is_fortran)) {
  steps_.erase(steps_.begin(), steps_.begin() + first_axis);
  const bool is_row_major = steps_ == steps_of(shape_, width_, false);
  is_ready_ = is_row_major && !is_swapped_ && width_ == size_of(dtype_);
  if (dtype_ != DType::uint8) return;
  moves_channels_ = ends_in_channels(shape_);
  if (moves_channels_) {
    is_ready_ = is_ready_ && shape_[2] == 1;
    is_interleaved_ = is_row_major && element_count(shape_) > 0;
    std::ranges::rotate(shape_, shape_.end() - 1);
    std::ranges::rotate(steps_, steps_.end() - 1);
  } else if (shape_.size() == 2 && source == "features") {
    shape_.insert(shape_.begin(), 1);
    steps_.insert(steps_.begin(), 0);
  }
}

Record NpyLayout::record(const std::uint8_t* first, const Fetch& fetch) const {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(first) % width_ == 0;
  if (is_ready_ && is_aligned)
    return ArrayRecord{reinterpret_cast<const std::byte*>(first), shape_};
  if (is_interleaved_) {
    const Size size = image_size(shape_);
    const auto channels = static_cast<int>(shape_[0]);
    return PixelWindow{shape_, Window::whole(size), ImageView::interleaved(first, channels, size)};
  }
  std::byte* output = fetch.scratch().allocate<std::byte>(byte_count(dtype_, shape_)).data();
  convert(first, output);
  return ArrayRecord{output, shape_};
}

void NpyLayout::convert(const std::uint8_t* first, std::byte* output) const {
  if (width_ == 1) return convert_as<std::uint8_t>(first, output);
  if (width_ == 2) return convert_as<std::uint16_t>(first, output);
  if (width_ == 4) return convert_as<std::uint32_t>(first, output);
  convert_as<std::uint64_t>(first, output);
}

template <typename Stored>
void NpyLayout::convert_as(const std::uint8_t* first, std::byte* output) const {
  const bool is_half = sizeof(Stored) == 2 && dtype_ == DType::float32;
  const auto put = [&](auto value) {
    std::memcpy(output, &value, sizeof value);
    output += sizeof value;
  };
  std::vector<std::int64_t> place(shape_.size());
  std::int64_t offset = 0;
  for (std::size_t left = element_count(shape_); left > 0; --left) {
    std::array<std::uint8_t, sizeof(Stored)> bytes{};
    std::copy_n(first + offset, bytes.size(), bytes.begin());
    if (is_swapped_) std::ranges::reverse(bytes);
    const auto stored = std::bit_cast<Stored>(bytes);
    is_half ? put(half_to_float(static_cast<std::uint16_t>(stored))) : put(stored);
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
      offset += steps_[axis];
      if (++place[axis] < shape_[axis]) break;
      offset -= steps_[axis] * shape_[axis];
      place[axis] = 0;
    }
  }
}

}  // namespace headrace::detail
