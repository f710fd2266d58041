#pragma once

#include <span>

#include "headrace/tensor.h"

namespace headrace::detail {

/// The same values in another type, or `input` itself if it has that type already.
/// - To a float, a value is rounded once, to the nearest, and a tie to the even one.
/// - To an integer, a fraction is dropped, a value out of range becomes the nearest limit, and NaN
///   becomes 0.
/// - To bool, all but zero is true.
Tensor converted(const Tensor& input, DType dtype);

/// Rounds as the output type's constructor does, with vectors. The spans have one length.
void narrow(std::span<const float> input, std::span<Float16> output);
void narrow(std::span<const float> input, std::span<BFloat16> output);

}  // namespace headrace::detail
