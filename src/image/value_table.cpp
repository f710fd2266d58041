#include "src/image/value_table.h"

#include "src/base/core/convert.h"
#include "src/base/core/elements.h"
#include "src/image/write_pixels.h"
#include "src/system/machine/floating_point.h"

namespace headrace::detail {

ValueTable::ValueTable(std::int64_t channels) : values_(DType::uint8, {channels, 1, 256}) {
  std::uint8_t next = 0;
  for (std::uint8_t& value : values_.values<std::uint8_t>()) value = next++;
}

ValueTable ValueTable::then(FunctionRef<Tensor(const Tensor&)> map) const {
  const DefaultFloatingPoint as_on_the_workers;
  ValueTable next = *this;
  next.values_ = map(values_);
  if (next.values_ == values_) return next;
  next.is_identity_ = false;

  const DType dtype = next.values_.dtype();
  if (!is_floating(dtype) || dtype == DType::float64) {
    next.lines_.clear();
    return next;
  }
  // The lines still serve after a cast to 16 bits, because writing rounds as a cast does.
  const bool only_rounds =
      values_.dtype() == DType::float32 && converted(values_, dtype) == next.values_;
  if (!only_rounds) next.lines_ = as_linear(converted(next.values_, DType::float32), values_);
  return next;
}

void ValueTable::write(const ImageView& image, bool interleaves, NextRead next_read,
                       std::byte* output) const {
  if (image.size.area() == 0) return;
  if (interleaves) return write_interleaved(image, values_, output);
  if (is_identity_) return write_pixels(image, reinterpret_cast<std::uint8_t*>(output));
  if (!is_linear() || !suits_linear(image)) return write_pixels(image, values_, output);
  write_linear(image, lines_, next_read, values_.dtype(), output);
}

}  // namespace headrace::detail
