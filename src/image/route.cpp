#include "src/image/route.h"

#include <algorithm>
#include <bit>

#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/padding.h"
#include "src/image/warp.h"

namespace headrace::detail {
namespace {

Range reversed(Range range, int length) {
  return {length - range.end, length - range.begin};
}

void check_room(const Move& move, Size made) {
  if (!move.makes_pixels() || made.area() <= most_pixels) return;
  fail<BadImage>("making it {}x{} would pass the limit of {} pixels", move.output.height,
                 move.output.width, most_pixels);
}

/// Sets what is wanted of each move, given that of the last, and returns what the first needs.
Window walk_back(std::span<Move> moves, Window window) {
  for (std::size_t index = moves.size(); index-- > 0;) {
    Move& move = moves[index];
    check_room(move, window.size());
    move.wanted = window;
    window = move.needed();
    // Between its two passes, a filter holds the old rows at their new length.
    if (move.kind == Move::Kind::resample && move.filter != Resample::nearest) {
      check_room(move, {window.rows.length(), move.wanted.columns.length()});
    }
  }
  return window;
}

}  // namespace

void Move::check_room_for_all() const {
  Move whole = *this;
  walk_back({&whole, 1}, Window::whole(output));
}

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
    case Kind::pad:
      return {PaddedAxis{kept.rows, mode}.inputs_for(wanted.rows),
              PaddedAxis{kept.columns, mode}.inputs_for(wanted.columns)};
    case Kind::warp:
      return window_under_warp(*this);
    case Kind::distort:
      return Window::whole(input);
    case Kind::resample:
      break;
  }
  return {down().inputs_for(wanted.rows), across().inputs_for(wanted.columns)};
}

void Route::start(Size input) {
  size_ = input;
  moves_.clear();
  needed_.reset();
}

void Route::crop(const Window& window, bool needs_centres) {
  add({.kind = Move::Kind::crop,
       .output = window.size(),
       .kept = window,
       .needs_centres = needs_centres});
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

void Route::resample(Size output, Resample filter, bool may_reduce) {
  if (output == size_) return;
  add({.kind = Move::Kind::resample,
       .output = output,
       .kept = Window::whole(size_),
       .filter = filter,
       .may_reduce = may_reduce && filter != Resample::nearest});
}

void Route::pad(Size output, const Window& place, PadMode mode, std::span<const double> fill) {
  add({.kind = Move::Kind::pad, .output = output, .kept = place, .mode = mode, .fill = fill});
}

void Route::warp(const Projection& projection, Resample filter, std::span<const double> fill) {
  if (projection == Projection()) return;
  add({.kind = Move::Kind::warp,
       .output = size_,
       .filter = filter,
       .projection = projection,
       .fill = fill});
}

void Route::distort(const Distortion& distortion, Resample filter) {
  add({.kind = Move::Kind::distort, .output = size_, .filter = filter, .distortion = distortion});
}

void Route::orient(int orientation) {
  if (orientation >= 5) transpose();
  if (orientation % 4 == 2 || orientation % 4 == 3) mirror();
  if (orientation % 4 == 3 || orientation % 4 == 0) upside_down();
}

int Route::reduce() {
  const auto resampling = std::ranges::find_if(moves_, &Move::may_reduce);
  if (resampling == moves_.end()) return 1;
  const unsigned shrinking = std::min(resampling->input.height / resampling->output.height,
                                      resampling->input.width / resampling->output.width);
  const auto factor = static_cast<int>(std::min(std::bit_floor(shrinking), 8U));
  if (factor < 2) return 1;

  // Only crops, flips and transposes come before it. One crop, to the reduced pixels under their
  // window, takes the crops' place; the resampling then leaves out the fractions of a pixel.
  const std::span<Move> before(moves_.begin(), resampling);
  const Window stored = walk_back(before, resampling->kept);
  const Window cells = cells_under(stored, {factor, factor});
  Window box = stored.shifted(-cells.rows.begin * factor, -cells.columns.begin * factor);
  Size size = cells.size();
  for (Move& move : before) {
    // A flip or transpose is its own inverse, so the way back is also the way forward.
    const Size steps{size.height * factor, size.width * factor};
    box = Move{.kind = move.kind, .input = steps, .wanted = box}.needed();
    move.input = size;
    if (move.kind == Move::Kind::transpose) size = {size.width, size.height};
    move.output = size;
    move.kept = Window::whole(size);
  }
  resampling->input = size;
  resampling->kept = box;
  resampling->reduction = factor;
  moves_.insert(moves_.begin(), {.kind = Move::Kind::crop, .output = cells.size(), .kept = cells});
  needed_.reset();
  return factor;
}

Window Route::trace_back() {
  if (!needed_) needed_ = walk_back(moves_, Window::whole(size_));
  return *needed_;
}

void Route::add(Move move) {
  move.input = size_;
  move.stage = stage_;
  size_ = move.output;
  moves_.push_back(move);
  needed_.reset();
}

}  // namespace headrace::detail
