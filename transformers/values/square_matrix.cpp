#include "transformers/values/square_matrix.h"

// The sums are an array of vectors, which needs vectors of a size known when compiling.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "transformers/values/square_matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

void multiply_columns(const float* columns, std::size_t width, std::size_t stride,
                      const float* vectors, float* products) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr hn::CappedTag<float, 16> tag;
  constexpr std::size_t group = SquareMatrix::group;
  for (std::size_t row = 0; row < width; row += hn::Lanes(tag)) {
    hn::Vec<decltype(tag)> sums[group];
    for (auto& sum : sums) sum = hn::Zero(tag);
    for (std::size_t column = 0; column < width; ++column) {
      const auto entries = hn::LoadU(tag, columns + column * stride + row);
#pragma GCC unroll 8
      for (std::size_t each = 0; each < group; ++each) {
        const auto factor = hn::Set(tag, vectors[each * stride + column]);
        sums[each] = hn::Add(sums[each], hn::Mul(factor, entries));
      }
    }
    for (std::size_t each = 0; each < group; ++each) {
      hn::StoreU(sums[each], tag, products + each * stride + row);
    }
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(multiply_columns);

SquareMatrix::SquareMatrix(const std::vector<std::vector<double>>& rows)
    : width_(rows.size()), stride_((width_ + 15) / 16 * 16), columns_(width_ * stride_) {
  for (std::size_t row = 0; row < width_; ++row) {
    for (std::size_t column = 0; column < width_; ++column) {
      columns_[column * stride_ + row] = static_cast<float>(rows[row][column]);
    }
  }
}

void SquareMatrix::multiply(const float* vectors, float* products) const {
  HWY_DYNAMIC_DISPATCH(multiply_columns)(columns_.data(), width_, stride_, vectors, products);
}

}  // namespace headrace::detail
#endif
