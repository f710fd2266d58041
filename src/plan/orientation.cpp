#include "src/plan/orientation.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/convert.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/kind_names.h"
#include "src/base/text/calls.h"
#include "src/image/bad_image.h"
#include "src/image/coordinates.h"

namespace headrace::detail {
namespace {

/// Whether an orientation swaps height and width.
bool transposes(int orientation) {
  return orientation >= 5;
}

[[noreturn]] void fail_in_doubt(const PlanInput& input, const StoredSource& image,
                                std::string_view doubt) {
  fail<BadImage>(
      "its image has the EXIF orientation {0}, and '{1}' {2}; start the pipeline with declare({3}, "
      "is_upright=true) if that was made on the image as it is shown, or with false if on the "
      "stored pixels",
      image.orientation(), input.spec->name, doubt, word_text(input.spec->name));
}

[[noreturn]] void fail_as_other_format(const SourceSpec& spec, std::string_view sign,
                                       std::string_view likely) {
  fail<BadImage>(
      "'{}' is taken to be {}, but {}; say what it is, as in declare({}, boxes, box_format={})",
      spec.name, box_format_names.at(static_cast<std::size_t>(spec.box_format)), sign,
      word_text(spec.name), likely);
}

void check_format(std::span<const Box> boxes, const SourceSpec& spec) {
  bool has_fractions = false;
  double highest = 0;
  for (const auto& [low, high] : boxes) {
    for (const double number : {low.x, low.y, high.x, high.y}) {
      if (!std::isfinite(number)) fail<BadImage>("'{}' has the number {}", spec.name, number);
      has_fractions |= number != std::trunc(number);
      highest = std::max(highest, number);
    }
  }
  if (has_fractions && highest <= 1 && !is_relative(spec.box_format)) {
    fail_as_other_format(spec, "all its numbers are fractions of one", "relative_xyxy");
  }
  const auto is_inverted = [](const Box& box) {
    return box.high.x < box.low.x || box.high.y < box.low.y;
  };
  if (std::ranges::any_of(boxes, is_inverted)) {
    fail_as_other_format(spec, "a box ends before it begins", "xywh");
  }
}

/// Annotations are often a pixel out.
bool all_fit(std::span<const Box> boxes, Size image) {
  return std::ranges::all_of(boxes, [&](const Box& box) {
    return box.high.x <= image.width + 1.0 && box.high.y <= image.height + 1.0;
  });
}

/// Turned coordinates may be halves, or larger than any that were stored.
Tensor in_final_type(Tensor exact, const PlanInput& input) {
  const DType dtype = input.spec->dtype;
  if (input.becomes_float && !is_floating(dtype)) return exact;
  Tensor result = converted(exact, dtype);
  if (is_floating(dtype) || converted(result, DType::float64) == exact) return result;
  fail<BadImage>("turned upright, '{}' no longer fits {}; a loader gives it as float32",
                 input.spec->name, to_string(dtype));
}

}  // namespace

int orientation_to_follow(const PlanInput& input, Size own, const StoredSource& image) {
  if (input.is_upright) return *input.is_upright ? 1 : image.orientation();
  const Size stored = image.size();
  const Size upright = transposes(image.orientation()) ? Size{stored.width, stored.height} : stored;
  const bool has_either_size = own == stored || own == upright;
  const auto fits = [&](Size size) {
    return has_either_size ? own == size : have_same_proportions(own, size);
  };
  if (input.is_beside_coordinates) {
    if (fits(upright) && !fits(stored)) fail_in_doubt(input, image, "fits only the turned image");
    return image.orientation();
  }
  if (!fits(stored)) return 1;
  if (fits(upright)) fail_in_doubt(input, image, "would fit it either way");
  return image.orientation();
}

Tensor oriented_coordinates(const PlanInput& input, Tensor numbers, const StoredSource& image) {
  const SourceSpec& spec = *input.spec;
  Route turn;
  turn.start(image.size());
  if (!input.is_upright.value_or(false)) turn.orient(image.orientation());
  if (spec.kind == SourceKind::points) {
    if (turn.moves().empty()) return numbers;
    return in_final_type(moved_points(numbers, turn.moves(), DType::float64), input);
  }

  std::vector<Box> boxes = read_boxes(numbers, spec.box_format, image.size());
  check_format(boxes, spec);
  if (turn.moves().empty()) return numbers;
  if (!input.is_upright && !all_fit(boxes, image.size()) && all_fit(boxes, turn.size())) {
    fail_in_doubt(input, image, "fits only the turned image");
  }
  for (const Move& move : turn.moves()) move_boxes(boxes, move);
  const Tensor turned = write_boxes(boxes, spec.box_format, turn.size(), DType::float64);
  return in_final_type(turned.reshape(numbers.shape()), input);
}

}  // namespace headrace::detail
