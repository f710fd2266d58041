#pragma once

#include <span>
#include <vector>

#include "headrace/transformers.h"
#include "src/image/view.h"

namespace headrace::detail {

/// One of the few operations that every geometric transformer is made of.
struct Move {
  enum class Kind { crop, mirror, upside_down, transpose, resample };

  Kind kind = Kind::crop;
  Size input{};
  Size output{};
  /// For a crop: the part of the input that is kept.
  Window kept{};
  Resample filter = Resample::nearest;
  /// The part of the output that later moves need; `Route::trace_back` sets it.
  Window wanted{};
  /// The stage that its time is put down to.
  std::size_t stage = 0;

  /// The part of the input that `wanted` depends on.
  Window needed() const;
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

  void crop(const Window& window);
  void mirror();
  void upside_down();
  void transpose();
  void resample(Size output, Resample filter);

  /// Adds the moves that make an image with this EXIF orientation upright.
  void orient(int orientation);

  /// Walks the moves backwards, and returns the part of the input that the result depends on.
  /// Throws `BadImage` if more than `most_pixels` would have to be made on the way.
  Window trace_back();

 private:
  void add(Move move);

  Size size_;
  std::size_t stage_ = 0;
  std::vector<Move> moves_;
};

}  // namespace headrace::detail
