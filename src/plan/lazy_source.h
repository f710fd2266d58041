#pragma once

#include <memory>
#include <optional>
#include <span>

#include "src/image/route.h"
#include "src/plan/planned_step.h"
#include "src/plan/stage_timer.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// One source of one example on its way through a plan: its elements, and the work on them that has
/// been put off. An image's moves can be drawn before it has any pixels.
class LazySource {
 public:
  /// Starts a source that has no elements until `supply`. `shape` must outlive its use.
  void start(DType dtype, std::span<const std::int64_t> shape);
  void start(DType dtype, const ArrayRecord& array);

  /// A tensor that `is_borrowed`, such as a user's function may keep, is never written to.
  void start(Tensor tensor, bool is_borrowed = false);

  /// Gives it its elements: an `ArrayRecord`, or a `PixelWindow` that covers
  /// `route().trace_back()`.
  void supply(const Record& record) { record_ = record; }

  /// Lets go of its tensor.
  void clear() { held_.reset(); }

  /// Its shape before the work that is put off.
  std::span<const std::int64_t> start_shape() const { return shape_; }
  bool has_moves() const { return has_route_ && !route_.moves().empty(); }

  /// The moves that are put off on a picture. Throws `BadImage` if it is too large.
  Route& route();

  bool admits(const PlannedStep& step) const;

  /// Puts off a step that it admits. The caller adds a step's moves to the route.
  void defer(const PlannedStep& step);

  /// The type and shape after the work that is put off.
  DType dtype() const;
  Shape shape() const;

  /// Does the work that is put off, and writes the result. `as_bytes` leaves out the lookup.
  void write(std::byte* output, NextRead next_read, bool as_bytes, Scratch& scratch,
             StageTimer& timer);

  /// Does the work that is put off, and starts again from the result, which it alone holds.
  Tensor& settle(Scratch& scratch, StageTimer& timer);

 private:
  bool has_work() const;
  ImageView moved_pixels(Scratch& scratch, StageTimer& timer);
  Tensor moved_plainly(Scratch& scratch, StageTimer& timer);

  Record record_;
  DType dtype_ = DType::uint8;
  std::span<const std::int64_t> shape_;
  /// What `record_` points into, if a step made it. The views of a source share it.
  std::shared_ptr<Tensor> held_;
  bool is_borrowed_ = false;
  Route route_;
  bool has_route_ = false;
  Deferred deferred_;
  /// Writing is put down to the last per-pixel step, or else to the last that moves pixels.
  std::optional<std::size_t> write_stage_;
};

}  // namespace headrace::detail
