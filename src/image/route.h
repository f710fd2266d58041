#pragma once

#include <optional>
#include <span>
#include <vector>

#include "headrace/transformers.h"
#include "src/image/axis_filter.h"
#include "src/image/distortion.h"
#include "src/image/projection.h"
#include "src/image/view.h"

namespace headrace::detail {

/// One of the few operations that every geometric transformer is made of.
struct Move {
  enum class Kind { crop, mirror, upside_down, transpose, resample, pad, warp, distort };

  Kind kind = Kind::crop;
  Size input{};
  Size output{};
  /// For a crop: the part of the input that is kept. For a resampling: the part that the output
  /// spans, in `reduction` steps to a pixel. For a padding: where the input lies in the output.
  Window kept{};
  Resample filter = Resample::nearest;
  /// For a resampling: whether its input may be decoded at a reduced scale, and how many times
  /// smaller `Route::reduce` has made it.
  bool may_reduce = false;
  int reduction = 1;
  PadMode mode = PadMode::constant;
  /// For a crop: whether a box whose centre it leaves out is lost.
  bool needs_centres = false;
  /// For a warp.
  Projection projection{};
  Distortion distortion{};
  /// What no input covers: one value, or one for each channel. The step owns them.
  std::span<const double> fill{};
  /// The part of the output that later moves need; `Route::trace_back` sets it.
  Window wanted{};
  /// The stage that its time is put down to.
  std::size_t stage = 0;

  /// Crops, flips and transposes make none: they only change how the same pixels are seen.
  bool makes_pixels() const { return kind >= Kind::resample; }

  /// Throws `BadImage` if making all of its output would pass `most_pixels`.
  void check_room_for_all() const;

  /// The part of the input that `wanted` depends on.
  Window needed() const;

  /// For a resampling.
  AxisFilter down() const { return {input.height, kept.rows, reduction, output.height, filter}; }
  AxisFilter across() const { return {input.width, kept.columns, reduction, output.width, filter}; }
};

/// What happens to one image, with every random choice made, worked out from its size alone.
class Route {
 public:
  /// Forgets the moves but keeps their memory.
  void start(Size input);

  /// The image's size after the moves so far.
  Size size() const { return size_; }
  std::span<const Move> moves() const { return moves_; }

  /// For the moves that are added from now on.
  void set_stage(std::size_t stage) { stage_ = stage; }

  void crop(const Window& window, bool needs_centres = false);
  void mirror();
  void upside_down();
  void transpose();
  void resample(Size output, Resample filter, bool may_reduce = false);
  void pad(Size output, const Window& place, PadMode mode, std::span<const double> fill);
  void warp(const Projection& projection, Resample filter, std::span<const double> fill);
  void distort(const Distortion& distortion, Resample filter);

  /// Adds a move of another route, which was made on an image of this one's size.
  void add(Move move);

  /// Adds the moves that make an image with this EXIF orientation upright.
  void orient(int orientation);

  /// Where a resampling allows it and would shrink the image at least 2, 4 or 8 times, rewrites the
  /// moves for an input that many times smaller, rounded up. Returns that number, or 1.
  int reduce();

  /// Walks the moves backwards, and returns the part of the input that the result depends on.
  /// Throws `BadImage` if more than `most_pixels` would have to be made on the way.
  Window trace_back();

 private:
  Size size_;
  std::size_t stage_ = 0;
  std::vector<Move> moves_;
  /// What `trace_back` found, until the moves change.
  std::optional<Window> needed_;
};

}  // namespace headrace::detail
