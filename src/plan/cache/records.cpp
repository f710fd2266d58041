#include "src/plan/cache/records.h"

#include <array>

#include "src/image/shape.h"

namespace headrace::detail {

std::span<const std::int64_t> shape_of(const Record& record) {
  static constexpr std::array<std::int64_t, 3> any_picture = {3, varying, varying};
  if (const auto* array = std::get_if<ArrayRecord>(&record)) return array->shape;
  if (const auto* window = std::get_if<PixelWindow>(&record)) return window->shape;
  return any_picture;
}

bool is_encoded(const Record& record) {
  return std::holds_alternative<EncodedImage>(record) ||
         std::holds_alternative<const IndexedJpeg*>(record);
}

PixelWindow pixel_window(const Record& record) {
  const auto* array = std::get_if<ArrayRecord>(&record);
  if (array == nullptr) return std::get<PixelWindow>(record);
  const Size size = image_size(array->shape);
  const auto channels = static_cast<int>(channels_of(array->shape));
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(array->data);
  return {array->shape, Window::whole(size), ImageView::planar(bytes, channels, size)};
}

Record indexed_if_possible(const Record& record, Scratch& scratch) {
  const auto* file = std::get_if<EncodedImage>(&record);
  if (file == nullptr || !is_jpeg(file->bytes)) return record;
  const std::optional<IndexedJpeg> indexed = index_jpeg(read_jpeg_header(file->bytes), scratch);
  return indexed ? Record(&scratch.keep(*indexed)) : record;
}

}  // namespace headrace::detail
