#include "src/plan/annotations.h"

#include <algorithm>

#include "src/base/core/convert.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/calls.h"
#include "src/image/bad_image.h"
#include "src/image/coordinates.h"

namespace headrace::detail {

Tensor mapped_coordinates(const Tensor& numbers, const PlacedStep& step, const StepState* image,
                          std::vector<bool>& kept) {
  const std::span<const Move> moves = image ? image->route.moves() : std::span<const Move>();
  if (step.input.kind == SourceKind::points) return moved_points(numbers, moves, step.output.dtype);

  const Size before = image != nullptr ? image->before : Size{};
  const Size after = image != nullptr ? image->route.size() : Size{};
  std::vector<Box> boxes = read_boxes(numbers, step.input.box_format, before);
  if (step.as<GeometricStep>() != nullptr) {
    for (Box& box : boxes) box = clipped(box, before);
  }
  for (const Move& move : moves) move_boxes(boxes, move);
  const auto is_lost = [&](const Box& box) { return step.loses_rows && !box.has_area(); };
  kept.clear();
  for (const Box& box : boxes) kept.push_back(!is_lost(box));
  std::erase_if(boxes, is_lost);
  const Tensor result = write_boxes(boxes, step.output.box_format, after, step.output.dtype);
  return step.output.shape.size() == 1 ? result.reshape({4}) : result;
}

Tensor kept_rows(const Tensor& rows, const std::vector<bool>& kept, const SourceSpec& spec) {
  Shape shape = rows.shape();
  if (shape[0] != std::ssize(kept)) {
    fail<BadImage>(
        "'{0}' is taken to have a row for each of '{1}', but has {2} for {3}; if it describes the "
        "whole image, start the pipeline with declare({4}, belongs_to=IMAGE)",
        spec.name, spec.belongs_to, shape[0], kept.size(), word_text(spec.name));
  }
  shape[0] = std::ranges::count(kept, true);
  Tensor result = uninitialised_tensor(rows.dtype(), std::move(shape));
  std::byte* next = result.bytes().data();
  for (std::size_t row = 0; row < kept.size(); ++row) {
    const std::size_t length = rows.bytes().size() / kept.size();
    if (kept[row]) next = std::copy_n(rows.bytes().data() + row * length, length, next);
  }
  return result;
}

void restore_padding(Tensor& padded, const Tensor& mask, const PaddedWith& padding) {
  if (padded.size() == 0) return;
  if (mask.size() == 0 || padded.size() % (mask.size() * padding.run) != 0) {
    fail<UsageError>("padding: a source of {} no longer fits its mask of {}",
                     shape_text(padded.shape()), shape_text(mask.shape()));
  }
  const Tensor flags = converted(mask, DType::boolean);
  const Tensor filling = converted(Tensor(std::vector{padding.value}, {}), padded.dtype());
  visit_dtype(padded.dtype(), [&]<typename T>(T) {
    const T value = filling.values<T>()[0];
    const std::span<T> values = padded.values<T>();
    // The mask is repeated for the axes before its own, such as the channels.
    for (auto next = values.begin(); next != values.end();) {
      for (const bool is_data : flags.values<bool>()) {
        if (!is_data) std::fill_n(next, padding.run, value);
        next += padding.run;
      }
    }
  });
}

}  // namespace headrace::detail
