#include "datasets/arrow/values.h"

#include <algorithm>

#include "datasets/arrow/roles.h"
#include "datasets/arrow/scalars.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

using Type = ArrowField::Type;
using Role = ArrowColumn::Role;

/// Cells that lie side by side.
struct CellRun {
  ArrowCell first;
  std::int64_t count = 1;

  bool has_null() const {
    if (first.type() != Type::null && first.array->null_count == 0) return false;
    for (std::int64_t place = 0; place < count; ++place) {
      if ((first + place).is_null()) return true;
    }
    return false;
  }
};

/// The innermost elements of nested lists, whose lengths go to `shape`.
CellRun unnest(const ArrowCell& cell, std::span<std::int64_t> shape) {
  if (!shape.empty() && cell.is_null()) throw BadCell("is null");
  CellRun run{cell};
  while (run.first.type() == Type::list && run.count > 0) {
    if (run.has_null()) throw BadCell("has a null list");
    const ArrowField& list = *run.first.field;
    const auto [first, length] = run.first.elements();
    const bool may_differ = list.bounds != ArrowField::Bounds::fixed;
    for (std::int64_t place = 1; may_differ && place < run.count; ++place) {
      if ((run.first + place).elements().second == length) continue;
      throw BadCell("has lists of different lengths in one cell, which make no array");
    }
    const std::span<const std::int64_t> axes =
        list.tensor_shape.empty() ? std::span(&length, 1) : std::span(list.tensor_shape);
    std::ranges::copy(axes, shape.begin());
    shape = shape.subspan(axes.size());
    run = {first, run.count * length};
  }
  if (!shape.empty() && run.count > 0) throw BadCell("has a null list");
  std::ranges::fill(shape, varying);
  return run;
}

/// As NumPy's files have it, bools are uint8 and float16 is float32.
DType delivered_type(const ArrowField& leaf) {
  if (leaf.type == Type::boolean) return DType::uint8;
  if (leaf.type != Type::number) return DType::float64;
  return leaf.dtype == DType::float16 ? DType::float32 : leaf.dtype;
}

/// A null among floats is NaN, as it was in NumPy before pandas passed it on.
template <typename T>
T element_as(const ArrowCell& cell) {
  const bool is_quantity = holds_quantities(*cell.field) || cell.type() == Type::null;
  if constexpr (std::is_floating_point_v<T>) {
    if (is_quantity) return static_cast<T>(quantity_of(cell));
  } else if constexpr (std::is_integral_v<T>) {
    if (cell.is_null()) throw BadCell("has a null where an integer is needed");
    if (cell.type() == Type::boolean) return cell.flag() ? 1 : 0;
    if (cell.type() == Type::number && cell.field->dtype == dtype_of<T>()) return cell.load<T>();
  }
  fail<BadCell>("has the type {}, unlike in the first file", type_text(*cell.field));
}

std::span<const std::byte> elements_as(DType dtype, const CellRun& run, Scratch& scratch) {
  const std::size_t width = size_of(dtype);
  const auto count = static_cast<std::size_t>(run.count);
  if (count > 0 && run.first.type() == Type::number && run.first.field->dtype == dtype) {
    const std::byte* stored = run.first.address(width);
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(stored) % width == 0;
    if (is_aligned && !run.has_null()) return {stored, count * width};
  }
  return visit_dtype(dtype, [&]<typename T>(T) {
    // Even an empty array has an address.
    const std::span<T> copy = scratch.allocate<T>(count + 1).first(count);
    for (std::int64_t place = 0; place < run.count; ++place) {
      copy[place] = element_as<T>(run.first + place);
    }
    return std::as_bytes(copy);
  });
}

}  // namespace

ValueReader::ValueReader(const ArrowField& field, Role role)
    : gives_files_(role != Role::scalar && role != Role::array),
      gives_bytes_(gives_files_ || field.values().type == Type::text) {
  if (gives_bytes_) return;
  const ArrowField* level = &field.values();
  for (; level->type == Type::list; level = level->children.data()) {
    const bool is_fixed = level->bounds == ArrowField::Bounds::fixed;
    shape_.insert(shape_.end(), level->tensor_shape.begin(), level->tensor_shape.end());
    if (level->tensor_shape.empty()) shape_.push_back(is_fixed ? level->width : varying);
  }
  dtype_ = delivered_type(*level);
}

void ValueReader::read_shape(const ArrowCell& cell, std::span<std::int64_t> shape) const {
  unnest(cell, shape.first(shape_.size()));
}

SourceValue ValueReader::read(const ArrowCell& cell, Scratch& scratch) const {
  if (gives_bytes_) {
    const std::optional<StoredFile> file = file_in(cell);
    if (!file) throw BadCell("is null");
    return {std::as_bytes(std::span(file->contents)), {}, gives_files_ && file->is_path};
  }
  const std::span<std::int64_t> shape =
      shape_.empty() ? std::span<std::int64_t>() : scratch.allocate<std::int64_t>(shape_.size());
  const CellRun run = unnest(cell, shape);
  return {elements_as(dtype_, run, scratch), shape};
}

void ShapeSurvey::add(std::span<const std::int64_t> shape) {
  for (std::size_t axis = 0; axis < shape.size() && shape[axis] != varying; ++axis) {
    shape_[axis] = !is_seen_[axis] || shape_[axis] == shape[axis] ? shape[axis] : varying;
    is_seen_[axis] = true;
  }
}

}  // namespace headrace::detail
