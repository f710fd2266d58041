#include "src/image/route.h"

#include "src/core/fail.h"
#include "src/image/axis_filter.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

Range reversed(Range range, int length) {
  return {length - range.end, length - range.begin};
}

}  // namespace

Window Move::needed() const {
  switch (kind) {
    case Kind::crop:
      return wanted.shifted(kept.rows.begin, kept.columns.begin);
    case Kind::mirror:
      return {wanted.rows, reversed(wanted.columns, input.width)};
    case Kind::upside_down:
      return {reversed(wanted.rows, input.height), wanted.columns};
    case Kind::transpose:
      return {wanted.columns, wanted.rows};
    case Kind::resample:
      break;
  }
  return {AxisFilter(input.height, output.height, filter).inputs_for(wanted.rows),
          AxisFilter(input.width, output.width, filter).inputs_for(wanted.columns)};
}

void Route::start(Size input) {
  size_ = input;
  moves_.clear();
}

void Route::crop(const Window& window) {
  add({.kind = Move::Kind::crop, .output = window.size(), .kept = window});
}

void Route::mirror() {
  add({.kind = Move::Kind::mirror, .output = size_});
}

void Route::upside_down() {
  add({.kind = Move::Kind::upside_down, .output = size_});
}

void Route::transpose() {
  add({.kind = Move::Kind::transpose, .output = {size_.width, size_.height}});
}

void Route::resample(Size output, Resample filter) {
  if (output != size_) add({.kind = Move::Kind::resample, .output = output, .filter = filter});
}

void Route::orient(int orientation) {
  if (orientation >= 5) transpose();
  if (orientation % 4 == 2 || orientation % 4 == 3) mirror();
  if (orientation % 4 == 3 || orientation % 4 == 0) upside_down();
}

Window Route::trace_back() {
  Window window = Window::whole(size_);
  for (std::size_t index = moves_.size(); index-- > 0;) {
    Move& move = moves_[index];
    if (move.kind == Move::Kind::resample && window.size().area() > most_pixels) {
      fail<BadImage>("resampling it to {}x{} would pass the limit of {} pixels", move.output.height,
                     move.output.width, most_pixels);
    }
    move.wanted = window;
    window = move.needed();
  }
  return window;
}

void Route::add(Move move) {
  move.input = size_;
  move.stage = stage_;
  size_ = move.output;
  moves_.push_back(move);
}

}  // namespace headrace::detail
