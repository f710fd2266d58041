#pragma once

// The changes that the policies draw from.

#include <span>

#include "headrace/random.h"
#include "src/image/paint.h"
#include "src/image/projection.h"

namespace headrace::detail {

/// The most changes that one policy, or one chain of AugMix, makes.
inline constexpr int most_policy_changes = 32;

struct ImageChange {
  enum class Kind {
    /// These move pixels. A shear's amount is a slope, a shift's in pixels, and a turn's in
    /// degrees.
    shear_x,
    shear_y,
    shift_x,
    shift_y,
    rotate,
    /// The amount of these is a factor.
    brightness,
    saturation,
    contrast,
    sharpness,
    /// The amounts of these are the bits, the threshold and what is added.
    posterize,
    solarize,
    solarize_add,
    /// These have no amount.
    autocontrast,
    equalize,
    invert,
    identity
  };

  Kind kind = Kind::identity;
  double amount = 0;

  bool recolors() const { return kind >= Kind::brightness && kind != Kind::identity; }

  /// How it moves pixels; the identity for a change that does not.
  Projection projection(Size image) const;

  /// Does nothing unless it `recolors`.
  void recolor(const Canvas& image) const;
};

/// The strongest changes of one of torchvision's policies. Their weakest change nothing, but that
/// posterizing may keep fewer than 8 bits.
struct Strengths {
  int bins = 0;
  double shear = 0.3;
  /// A shift goes up to so many pixels, and such a share of the side.
  double shift_pixels = 0;
  double shift_share = 150.0 / 331;
  double degrees = 30;
  double factor = 0.9;
  int most_bits = 8;
  int fewest_bits = 4;

  /// The change in one of the bins, with a random sign if it can have one.
  ImageChange at(ImageChange::Kind kind, int bin, Size image, Random& draws) const;
};

inline double with_random_sign(double amount, Random& draws) {
  return draws.uniform() < 0.5 ? -amount : amount;
}

inline ImageChange::Kind draw_kind(std::span<const ImageChange::Kind> kinds, Random& draws) {
  return kinds[draws.integer(0, std::ssize(kinds) - 1)];
}

}  // namespace headrace::detail
