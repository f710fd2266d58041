#pragma once

// The transformers that hold pipelines of their own.

#include <string>
#include <vector>

#include "headrace/pipeline.h"

namespace headrace {

struct ViewsOptions {
  /// What the result of each pipeline is called. By default, the image's name and a number.
  std::vector<std::string> names{};
  /// How many views each pipeline gives. By default, one.
  std::vector<int> counts{};
  /// The image; it may be left out where there is only one.
  std::vector<std::string> which_sources{};
};

/// Replaces an image by several differently drawn results, from one read and one decode. Each view
/// gets its own copy of the image's masks, boxes and points.
class Views : public Transformer {
 public:
  explicit Views(const std::vector<Pipeline>& pipelines, const ViewsOptions& options = {});
};

struct OneOfOptions {
  /// In proportion to the chance of each pipeline. By default, they are equally likely.
  std::vector<double> weights{};
};

/// Draws one of the pipelines for each example. They must give the same sources, types and numbers
/// of axes. If they are `Mixup` and `CutMix`, it draws one for each batch.
class OneOf : public Transformer {
 public:
  explicit OneOf(const std::vector<Pipeline>& pipelines, const OneOfOptions& options = {});
};

/// Runs a pipeline with some probability, and otherwise leaves the example as it is.
class Sometimes : public Transformer {
 public:
  Sometimes(double probability, const Pipeline& pipeline);
};

}  // namespace headrace
