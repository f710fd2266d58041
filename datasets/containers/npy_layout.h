#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "datasets/containers/npy_header.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// How one example's elements are stored, and the row-major, native array that they become. A
/// uint8 image gets its channels first; one without channels gets that axis if it is `features`.
class NpyLayout {
 public:
  /// For an example that is a whole array, or one row of it.
  static NpyLayout of_whole(const NpyHeader& header, std::string_view source);
  static NpyLayout of_row(const NpyHeader& header, std::string_view source);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  bool moves_channels() const { return moves_channels_; }

  /// `first` is the example's first element. The record may point there, and into this layout.
  Record record(const std::uint8_t* first, const Fetch& fetch) const;

  /// Writes the elements in row-major order.
  void convert(const std::uint8_t* first, std::byte* output) const;

 private:
  NpyLayout(const NpyHeader& header, std::size_t first_axis, std::string_view source);

  template <typename Stored>
  void convert_as(const std::uint8_t* first, std::byte* output) const;

  DType dtype_;
  std::size_t width_;
  bool is_swapped_;
  Shape shape_;
  /// For each axis, the bytes from one element to the next.
  std::vector<std::int64_t> steps_;
  bool moves_channels_ = false;
  bool is_ready_ = false;
  bool is_interleaved_ = false;
};

}  // namespace headrace::detail
