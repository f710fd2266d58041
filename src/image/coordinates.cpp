#include "src/image/coordinates.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "src/base/core/convert.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

std::vector<double> as_doubles(const Tensor& numbers) {
  const Tensor doubles = converted(numbers, DType::float64);
  return {doubles.values<double>().begin(), doubles.values<double>().end()};
}

Tensor from_doubles(std::vector<double> values, Shape shape, DType dtype) {
  return converted(Tensor(std::move(values), std::move(shape)), dtype);
}

BoxFormat in_pixels(BoxFormat format) {
  constexpr int formats = static_cast<int>(BoxFormat::relative_xyxy);
  return static_cast<BoxFormat>(static_cast<int>(format) % formats);
}

/// The pixels to one unit of a format.
Point unit_of(BoxFormat format, Size image) {
  return is_relative(format) ? Point{1.0 * image.width, 1.0 * image.height} : Point{1, 1};
}

Box box_from(const double* numbers, BoxFormat format) {
  const Point first{numbers[0], numbers[1]};
  const Point second{numbers[2], numbers[3]};
  switch (in_pixels(format)) {
    case BoxFormat::xywh:
      return {first, {first.x + second.x, first.y + second.y}};
    case BoxFormat::cxcywh:
      return {{first.x - second.x / 2, first.y - second.y / 2},
              {first.x + second.x / 2, first.y + second.y / 2}};
    case BoxFormat::yxyx:
      return {{first.y, first.x}, {second.y, second.x}};
    default:
      return {first, second};
  }
}

std::array<double, 4> numbers_of(const Box& box, BoxFormat format) {
  const auto& [low, high] = box;
  switch (in_pixels(format)) {
    case BoxFormat::xywh:
      return {low.x, low.y, high.x - low.x, high.y - low.y};
    case BoxFormat::cxcywh:
      return {(low.x + high.x) / 2, (low.y + high.y) / 2, high.x - low.x, high.y - low.y};
    case BoxFormat::yxyx:
      return {low.y, low.x, high.y, high.x};
    default:
      return {low.x, low.y, high.x, high.y};
  }
}

/// Takes places in a move's input to its output.
class PointMap {
 public:
  explicit PointMap(const Move& move) : move_(move) {
    if (move.kind == Move::Kind::warp) forwards_ = move.projection.inverse();
    if (move.kind == Move::Kind::distort) field_.emplace(move.distortion, move.input);
  }

  Point operator()(Point point) const {
    const auto [x, y] = point;
    const auto [input, output] = std::pair(move_.input, move_.output);
    switch (move_.kind) {
      case Move::Kind::crop:
        return {x - move_.kept.columns.begin, y - move_.kept.rows.begin};
      case Move::Kind::mirror:
        return {input.width - x, y};
      case Move::Kind::upside_down:
        return {x, input.height - y};
      case Move::Kind::transpose:
        return {y, x};
      case Move::Kind::resample:
        return {x * output.width / input.width, y * output.height / input.height};
      case Move::Kind::pad:
        return {x + move_.kept.columns.begin, y + move_.kept.rows.begin};
      case Move::Kind::warp:
      case Move::Kind::distort:
        break;
    }
    return field_ ? field_->moved(point) : forwards_(point);
  }

  Box around(const Box& box) const {
    constexpr double far = std::numeric_limits<double>::infinity();
    Box result{{far, far}, {-far, -far}};
    const auto cover = [&](Point place) {
      result.low = {std::min(result.low.x, place.x), std::min(result.low.y, place.y)};
      result.high = {std::max(result.high.x, place.x), std::max(result.high.y, place.y)};
    };
    const auto add = [&](Point point) { cover((*this)(point)); };
    if (field_) field_->for_each_pixel_from(box.low, box.high, cover);
    // Only a distortion bends a box's sides, so that its corners do not bound it.
    const int parts = field_ ? 32 : 1;
    for (int part = 0; part <= parts; ++part) {
      const double share = 1.0 * part / parts;
      const double x = (1 - share) * box.low.x + share * box.high.x;
      const double y = (1 - share) * box.low.y + share * box.high.y;
      for (const Point& side : {box.low, box.high}) {
        add({x, side.y});
        add({side.x, y});
      }
    }
    return result;
  }

 private:
  const Move& move_;
  Projection forwards_;
  std::optional<DistortionField> field_;
};

}  // namespace

std::vector<Box> read_boxes(const Tensor& numbers, BoxFormat format, Size image) {
  if (numbers.shape().back() != 4 && numbers.shape()[0] != 0) {
    fail<BadImage>("a box has 4 numbers, and its boxes are {}", shape_text(numbers.shape()));
  }
  const std::vector<double> values = as_doubles(numbers);
  const Point unit = unit_of(format, image);
  std::vector<Box> boxes;
  for (std::size_t first = 0; first < values.size(); first += 4) {
    const auto [low, high] = box_from(&values[first], format);
    boxes.push_back({{low.x * unit.x, low.y * unit.y}, {high.x * unit.x, high.y * unit.y}});
  }
  return boxes;
}

Tensor write_boxes(std::span<const Box> boxes, BoxFormat format, Size image, DType dtype) {
  const Point unit = unit_of(format, image);
  std::vector<double> values;
  for (const auto& [low, high] : boxes) {
    const Box scaled{{low.x / unit.x, low.y / unit.y}, {high.x / unit.x, high.y / unit.y}};
    const std::array<double, 4> numbers = numbers_of(scaled, format);
    values.insert(values.end(), numbers.begin(), numbers.end());
  }
  return from_doubles(std::move(values), {std::ssize(boxes), 4}, dtype);
}

void move_boxes(std::span<Box> boxes, const Move& move) {
  if (boxes.empty()) return;
  const PointMap map(move);
  for (Box& box : boxes) {
    // Turning a line would give it an area.
    const bool is_lost =
        !box.has_area() || (move.needs_centres && !box_of(move.kept).holds(box.centre()));
    box = clipped(map.around(box), move.output);
    if (is_lost && box.has_area()) box.high = box.low;
  }
}

Box clipped(const Box& box, Size image) {
  const auto inside = [&](Point point) {
    return Point{std::clamp<double>(point.x, 0, image.width),
                 std::clamp<double>(point.y, 0, image.height)};
  };
  return {inside(box.low), inside(box.high)};
}

Tensor moved_points(const Tensor& numbers, std::span<const Move> moves, DType dtype) {
  const bool is_run_of_pairs = numbers.shape().size() == 1 && numbers.size() % 2 == 0;
  const std::int64_t length = is_run_of_pairs ? 2 : numbers.shape().back();
  if (length < 2 && numbers.shape()[0] != 0) {
    fail<BadImage>("a point has x and y, and its points are {}", shape_text(numbers.shape()));
  }
  std::vector<double> values = as_doubles(numbers);
  for (const Move& move : moves) {
    const PointMap map(move);
    for (std::size_t first = 0; first < values.size(); first += length) {
      const Point point = map({values[first], values[first + 1]});
      values[first] = point.x;
      values[first + 1] = point.y;
    }
  }
  return from_doubles(std::move(values), numbers.shape(), dtype);
}

}  // namespace headrace::detail
