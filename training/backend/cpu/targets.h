#pragma once

// Comes before Highway's headers, so that all kernels are built for the same instruction sets.
// Tiles are arrays of vectors, which needs vectors of a size known when compiling.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
