#include "src/base/core/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/base/core/narrow.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/base/core/narrow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

template <typename T>
void narrow_all(std::span<const float> input, std::span<T> output) {
  const std::size_t lanes = hn::Lanes(floats);
  std::size_t next = 0;
  for (; next + lanes <= input.size(); next += lanes) {
    const Shorts bits = narrowed(hn::LoadU(floats, &input[next]), T());
    hn::StoreU(bits, shorts, reinterpret_cast<std::uint16_t*>(&output[next]));
  }
  for (; next < input.size(); ++next) output[next] = T(input[next]);
}

}  // namespace

void narrow_to_float16(std::span<const float> input, std::span<Float16> output) {
  narrow_all(input, output);
}

void narrow_to_bfloat16(std::span<const float> input, std::span<BFloat16> output) {
  narrow_all(input, output);
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(narrow_to_float16);
HWY_EXPORT(narrow_to_bfloat16);

void narrow(std::span<const float> input, std::span<Float16> output) {
  HWY_DYNAMIC_DISPATCH(narrow_to_float16)(input, output);
}

void narrow(std::span<const float> input, std::span<BFloat16> output) {
  HWY_DYNAMIC_DISPATCH(narrow_to_bfloat16)(input, output);
}

}  // namespace headrace::detail
#endif
