#pragma once

// An image is turned upright by its EXIF orientation. These turn its annotations with it, unless
// they were made on the upright image. They throw `BadImage` where it is in doubt which is meant.

#include "src/plan/stored_source.h"

namespace headrace::detail {

/// The orientation to give a mask or a depth map that has none of its own.
int orientation_to_follow(const PlanInput& input, Size own, const StoredSource& image);

/// Checks stored boxes or points against their image, and turns them. Their format stays, and so
/// does their type, unless it would round them and a step is going to make floats of them.
Tensor oriented_coordinates(const PlanInput& input, Tensor numbers, const StoredSource& image);

}  // namespace headrace::detail
