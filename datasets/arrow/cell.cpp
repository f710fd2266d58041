#include "datasets/arrow/cell.h"

#include <limits>
#include <utility>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

using Type = ArrowField::Type;
using Bounds = ArrowField::Bounds;

/// Text of up to 12 bytes lies in the view itself, from `prefix` on.
struct StoredView {
  std::int32_t length;
  std::int32_t prefix;
  std::int32_t buffer;
  std::int32_t offset;
};

constexpr std::int32_t longest_within_view = 12;

void expect_sound(bool holds, const char* fault) {
  if (!holds) fail<BadCell>("is malformed: {}", fault);
}

bool bit_of(const ArrowCell& cell, int buffer) {
  const std::int64_t bit = cell.array->offset + cell.index;
  return ((static_cast<const std::uint8_t*>(cell.array->buffers[buffer])[bit / 8] >> bit % 8) &
          1) != 0;
}

std::int64_t offset_at(const ArrowCell& cell) {
  const bool is_large = cell.field->bounds == Bounds::large_offsets;
  return is_large ? cell.load<std::int64_t>() : cell.load<std::int32_t>();
}

/// Where a cell's bytes or elements start, and their number. They must end by `limit`.
std::pair<std::int64_t, std::int64_t> range_of(const ArrowCell& cell, std::int64_t limit) {
  const std::int64_t begin = offset_at(cell);
  const std::int64_t end = offset_at(cell + 1);
  expect_sound(begin >= 0 && begin <= end && end <= limit, "its offsets are out of order");
  return {begin, end - begin};
}

std::string_view viewed_bytes(const ArrowCell& cell) {
  const auto view = cell.load<StoredView>();
  const auto length = static_cast<std::size_t>(view.length);
  expect_sound(view.length >= 0, "its length is negative");
  if (view.length <= longest_within_view) {
    return {reinterpret_cast<const char*>(cell.address(sizeof view)) + sizeof view.length, length};
  }
  // The data's buffers follow the views, and one with their sizes comes last.
  const ArrowArray& array = *cell.array;
  expect_sound(view.buffer >= 0 && view.buffer < array.n_buffers - 3, "its buffer does not exist");
  const auto* sizes = static_cast<const std::int64_t*>(array.buffers[array.n_buffers - 1]);
  const auto* data = static_cast<const char*>(array.buffers[2 + view.buffer]);
  expect_sound(data != nullptr && sizes != nullptr && view.offset >= 0 &&
                   std::int64_t{view.offset} + view.length <= sizes[view.buffer],
               "it reaches past its buffer");
  return {data + view.offset, length};
}

std::int64_t buffers_needed(const ArrowField& field) {
  const bool is_fixed = field.bounds == Bounds::fixed;
  if (field.type == Type::structure || (field.type == Type::list && is_fixed)) return 1;
  return field.type == Type::list || is_fixed ? 2 : 3;
}

void check_children(const ArrowField& field, const ArrowArray& array) {
  expect_sound(array.n_children == std::ssize(field.children) &&
                   (array.n_children == 0 || array.children != nullptr),
               "its children are not those of its type");
  const std::int64_t each = field.type == Type::structure ? 1 : field.width;
  for (std::size_t number = 0; number < field.children.size(); ++number) {
    const ArrowArray* child = array.children[number];
    check_array(field.children[number], child);
    expect_sound(each == 0 || child->length / each >= array.offset + array.length,
                 "a child is too short");
  }
}

}  // namespace

void BadCell::refuse(std::string_view place, std::size_t row, std::string_view column) const {
  fail<DataError>("{}, row {}: the column {} {}", place, row, quoted_cell(column), what());
}

void check_array(const ArrowField& field, const ArrowArray* array) {
  constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max() / 64;
  expect_sound(array != nullptr, "an array is absent");
  expect_sound(array->length >= 0 && array->length < longest && array->offset >= 0 &&
                   array->offset < longest,
               "a length or an offset is out of range");
  if (field.type == Type::null || field.type == Type::unsupported) return;
  const std::int64_t buffers = buffers_needed(field);
  expect_sound(array->n_buffers >= buffers && array->buffers != nullptr, "it has too few buffers");
  const bool is_empty = array->length == 0 || (field.type == Type::bytes &&
                                               field.bounds == Bounds::fixed && field.width == 0);
  expect_sound(buffers == 1 || is_empty || array->buffers[1] != nullptr, "its values are absent");
  expect_sound(array->null_count <= 0 || array->buffers[0] != nullptr,
               "it has nulls, and does not say where");
  if (field.type == Type::dictionary) check_array(field.children[0], array->dictionary);
  if (field.type == Type::list || field.type == Type::structure) check_children(field, *array);
}

bool ArrowCell::is_null() const {
  if (type() == Type::null) return true;
  return array->null_count != 0 && array->buffers[0] != nullptr && !bit_of(*this, 0);
}

ArrowCell ArrowCell::value() const {
  if (type() != Type::dictionary || is_null()) return *this;
  const std::int64_t place = integer();
  expect_sound(place >= 0 && place < array->dictionary->length, "it is not in its dictionary");
  return {field->children.data(), array->dictionary, place};
}

ArrowCell ArrowCell::member(std::size_t number) const {
  return {&field->children[number], array->children[number], array->offset + index};
}

std::pair<ArrowCell, std::int64_t> ArrowCell::elements() const {
  const ArrowCell first{field->children.data(), array->children[0]};
  if (field->bounds == Bounds::fixed) {
    return {first + (array->offset + index) * field->width, field->width};
  }
  const auto [begin, count] = range_of(*this, first.array->length);
  return {first + begin, count};
}

std::string_view ArrowCell::bytes() const {
  if (field->bounds == Bounds::views) return viewed_bytes(*this);
  if (field->bounds == Bounds::fixed) {
    const auto width = static_cast<std::size_t>(field->width);
    return width == 0 ? "" : std::string_view(reinterpret_cast<const char*>(address(width)), width);
  }
  const auto* data = static_cast<const char*>(array->buffers[2]);
  const auto [begin, count] = range_of(*this, offset_at({field, array, array->length}));
  if (count == 0) return "";
  expect_sound(data != nullptr, "its bytes are absent");
  return {data + begin, static_cast<std::size_t>(count)};
}

void ArrowCell::prefetch() const {
  if (type() == Type::text) {
    const std::size_t offset_bytes = field->bounds == Bounds::offsets ? 4 : 8;
    const bool has_views = field->bounds == Bounds::views;
    __builtin_prefetch(address(has_views ? sizeof(StoredView) : offset_bytes));
  } else if (type() == Type::number || type() == Type::date || type() == Type::dictionary) {
    __builtin_prefetch(address(size_of(field->dtype)));
  }
}

bool ArrowCell::flag() const {
  return bit_of(*this, 1);
}

std::int64_t ArrowCell::integer() const {
  return visit_dtype(field->dtype, [&]<typename T>(T) -> std::int64_t {
    if constexpr (std::is_integral_v<T>) return static_cast<std::int64_t>(load<T>());
    return 0;
  });
}

}  // namespace headrace::detail
