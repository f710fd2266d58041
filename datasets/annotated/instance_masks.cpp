#include "datasets/annotated/instance_masks.h"

#include <algorithm>

#include "datasets/annotated/box_columns.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/opencv.h"

namespace headrace::detail {
namespace {

void draw_outline(const Outline& outline, const Canvas& mask) {
  std::vector<Point> corners;
  for (const std::vector<float>& polygon : outline.polygons) {
    corners.clear();
    for (std::size_t x = 0; x + 1 < polygon.size(); x += 2)
      corners.push_back({polygon[x], polygon[x + 1]});
    // Each by itself, since together they would cancel where they overlap.
    if (corners.size() >= 3) opencv().fill_polygon(mask, corners);
  }
  const auto [height, width] = mask.size;
  std::int64_t start = 0;
  bool is_inside = false;
  for (const std::uint32_t run : outline.runs) {
    if (is_inside) {
      // Runs go down the columns, and the mask is stored row by row.
      for (std::int64_t place = start; place < start + run; ++place) {
        mask.elements<std::uint8_t>()[place % height * width + place / height] = 1;
      }
    }
    start += run;
    is_inside = !is_inside;
  }
}

}  // namespace

std::optional<std::vector<std::uint32_t>> parse_runs(std::string_view text) {
  // Each letter, from '0' on, has five bits of a signed number, the lowest first, and a sixth that
  // says whether more follow. From the fourth run on, the number is the change from two runs
  // before.
  std::vector<std::uint32_t> runs;
  std::int64_t number = 0;
  int bits = 0;
  for (const char letter : text) {
    const int code = letter - '0';
    if (code < 0 || code >= 64 || bits > 30) return std::nullopt;
    number |= std::int64_t{code & 31} << bits;
    bits += 5;
    if (code >= 32) continue;
    if (code >= 16) number -= std::int64_t{1} << bits;
    if (runs.size() > 2) number += runs[runs.size() - 2];
    if (number < 0 || number > most_pixels) return std::nullopt;
    runs.push_back(number);
    number = bits = 0;
  }
  return bits == 0 ? std::optional(runs) : std::nullopt;
}

InstanceMasks::InstanceMasks()
    : Column(BoxColumns::for_each_box("masks", DType::uint8, {varying, varying, varying},
                                      SourceKind::mask)) {}

Record InstanceMasks::fetch(std::size_t index, const Fetch& fetch) const {
  const auto& [size, outlines] = images_[index];
  const std::int64_t bytes = std::ssize(outlines) * size.area();
  if (bytes > 4 * most_pixels)
    fail<BadImage>("its {} masks would take over 1 GiB", outlines.size());
  const auto planes = fetch.scratch().allocate<std::byte>(bytes);
  std::ranges::fill(planes, std::byte{0});
  std::byte* plane = planes.data();
  for (const Outline& outline : outlines) {
    draw_outline(outline, {plane, DType::uint8, 1, size});
    plane += size.area();
  }
  return ArrayRecord{planes.data(), fetch.scratch().keep(std::array<std::int64_t, 3>{
                                        std::ssize(outlines), size.height, size.width})};
}

}  // namespace headrace::detail
