#include "src/plan/lazy_source.h"

#include <algorithm>
#include <array>

#include "headrace/error.h"
#include "src/base/core/elements.h"
#include "src/image/plain_moves.h"
#include "src/image/shape.h"
#include "src/image/window_moves.h"
#include "src/image/write_pixels.h"
#include "src/plan/cache/records.h"

namespace headrace::detail {
namespace {

Tensor charged_tensor(DType dtype, Shape shape, Scratch& scratch) {
  scratch.charge(byte_count(dtype, shape));
  return uninitialised_tensor(dtype, std::move(shape));
}

/// An array of any rank passes for an image of one row.
ImageView as_one_row(const ArrayRecord& array) {
  std::int64_t length = 1;
  for (const std::int64_t axis : array.shape.subspan(array.shape.size() == 3)) length *= axis;
  return ImageView::planar(reinterpret_cast<const std::uint8_t*>(array.data),
                           static_cast<int>(channels_of(array.shape)),
                           image_size(std::array{std::int64_t{1}, length}));
}

}  // namespace

void LazySource::start(DType dtype, std::span<const std::int64_t> shape) {
  held_.reset();
  dtype_ = dtype;
  shape_ = shape;
  has_route_ = false;
  deferred_ = {};
  write_stage_.reset();
}

void LazySource::start(DType dtype, const ArrayRecord& array) {
  start(dtype, array.shape);
  record_ = array;
}

void LazySource::start(Tensor tensor, bool is_borrowed) {
  is_borrowed_ = is_borrowed;
  auto held = std::make_shared<Tensor>(std::move(tensor));
  start(held->dtype(), record_of(*held));
  held_ = std::move(held);
}

Route& LazySource::route() {
  if (!has_route_) route_.start(image_size(shape_));
  has_route_ = true;
  return route_;
}

bool LazySource::admits(const PlannedStep& step) const {
  return deferred_.admits(step, dtype_ == DType::uint8 ? channels_of(shape_) : 0);
}

void LazySource::defer(const PlannedStep& step) {
  deferred_.add(step);
  const bool is_move_past_table = step.fusion == Fusion::moves && deferred_.lookup != nullptr;
  if (step.fusion != Fusion::reshapes && !is_move_past_table) write_stage_ = step.placed->stage;
}

DType LazySource::dtype() const {
  return deferred_.lookup != nullptr ? deferred_.lookup->table->values().dtype() : dtype_;
}

Shape LazySource::shape() const {
  Shape shape(shape_.begin(), shape_.end());
  if (has_route_) {
    shape[shape.size() - 2] = route_.size().height;
    shape[shape.size() - 1] = route_.size().width;
  }
  if (deferred_.interleaving != nullptr) shape = InterleaveStep::interleaved(shape);
  if (deferred_.reshaping == nullptr) return shape;
  return deferred_.reshaping->placed->as<ReshapeStep>()->reshape(shape);
}

void LazySource::write(std::byte* output, NextRead next_read, bool as_bytes, Scratch& scratch,
                       StageTimer& timer) {
  const auto* array = std::get_if<ArrayRecord>(&record_);
  const bool looks_up = deferred_.lookup != nullptr && !as_bytes;
  const bool interleaves = deferred_.interleaving != nullptr;
  if (as_bytes && dtype_ != DType::uint8) throw Error("loader: a source has no bytes to give");
  if (std::ranges::count(shape_, 0) > 0) return;

  if (array != nullptr && !has_moves() && !looks_up && !interleaves) {
    std::copy_n(array->data, array->elements() * size_of(dtype_), output);
    // Copying a label takes less time than reading the clock.
    if (shape_.empty()) return;
  } else if (dtype_ != DType::uint8) {
    std::ranges::copy(moved_plainly(scratch, timer).bytes(), output);
  } else if (looks_up || interleaves) {
    const ValueTable& table = *(looks_up ? deferred_.lookup : deferred_.interleaving)->table;
    table.write(moved_pixels(scratch, timer), interleaves, next_read, output);
  } else {
    write_pixels(moved_pixels(scratch, timer), reinterpret_cast<std::uint8_t*>(output));
  }
  timer.charge(write_stage_.value_or(array != nullptr ? read_stage : decode_stage));
}

Tensor& LazySource::settle(Scratch& scratch, StageTimer& timer) {
  if (held_.use_count() == 1 && !is_borrowed_ && !has_work()) return *held_;
  Tensor result = charged_tensor(dtype(), shape(), scratch);
  write(result.bytes().data(), NextRead::soon, false, scratch, timer);
  start(std::move(result));
  return *held_;
}

bool LazySource::has_work() const {
  const bool is_resized = has_route_ && route_.size() != image_size(shape_);
  return has_moves() || is_resized || deferred_.lookup != nullptr ||
         deferred_.interleaving != nullptr || deferred_.reshaping != nullptr;
}

ImageView LazySource::moved_pixels(Scratch& scratch, StageTimer& timer) {
  const auto* array = std::get_if<ArrayRecord>(&record_);
  if (array != nullptr && !has_moves()) return as_one_row(*array);
  const PixelWindow image = pixel_window(record_);
  ImageView pixels = image.pixels.cropped(route().trace_back().within(image.window));
  for (const Move& move : route_.moves()) {
    pixels = make_move(move, pixels, scratch);
    if (move.makes_pixels()) timer.charge(move.stage);
  }
  return pixels;
}

Tensor LazySource::moved_plainly(Scratch& scratch, StageTimer& timer) {
  // A record need not be aligned for its type.
  Tensor image = charged_tensor(dtype_, Shape(shape_.begin(), shape_.end()), scratch);
  std::copy_n(std::get<ArrayRecord>(record_).data, image.bytes().size(), image.bytes().data());
  for (const Move& move : route_.moves()) {
    move.check_room_for_all();
    scratch.charge(size_of(dtype_) * channels_of(shape_) * move.output.area());
    image = move_plainly(move, image);
    timer.charge(move.stage);
  }
  return image;
}

}  // namespace headrace::detail
