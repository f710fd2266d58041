#pragma once

#include <cstddef>
#include <span>

#include "headrace/tensor.h"
#include "src/image/view.h"

namespace headrace::detail {

/// A dense (channel, height, width) image of any type to write in, owned by someone else.
struct Canvas {
  std::byte* data = nullptr;
  DType dtype = DType::uint8;
  int channels = 0;
  Size size;

  static Canvas of(Tensor& image);

  template <typename T>
  T* elements() const {
    return reinterpret_cast<T*>(data);
  }

  /// `fill` has one value that suits the type, or one for each channel. Throws `BadImage` if their
  /// count is wrong.
  void paint(const Window& window, std::span<const double> fill) const;

  /// Paints all but a window, which may reach past the edges.
  void paint_around(const Window& window, std::span<const double> fill) const;
};

/// Throws `BadImage` unless there is one value, or one for each channel; `what` they are is for the
/// message. `channels` may be `varying`.
void check_per_channel(std::span<const double> values, std::int64_t channels, const char* what);

}  // namespace headrace::detail
