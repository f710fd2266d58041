#pragma once

#include <string>
#include <vector>

#include "headrace/pipeline.h"

namespace headrace {

struct WhitenOptions {
  /// The side of the squares that an image is cut into; with 1, a patch is one pixel's channels. A
  /// vector is taken whole. A patch or a vector may have up to 256 values.
  int patch_size = 1;
  /// This share of the mean variance is added to each direction's, so that noise is not blown up.
  double epsilon = 1e-3;
  /// Learnt: one for each value of a patch, in the order channel, row, column.
  std::vector<double> mean{};
  /// Learnt: a row for each value of the result.
  std::vector<std::vector<double>> matrix{};
  std::vector<std::string> which_sources{};
};

/// ZCA whitening: makes each patch of an image, or a vector, `matrix * (values - mean)` as float32,
/// and keeps the shape. Until `fit` or your options give it those two, it cannot be in a stream.
class Whiten : public Transformer {
 public:
  explicit Whiten(const WhitenOptions& options = {});
};

}  // namespace headrace
