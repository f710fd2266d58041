#pragma once

// A layer is one file in this folder. It has the public function, which checks the options and says
// how the layer joins a plan; the `LayerOperation` that computes it; and the function that reads it
// from text, which is declared here and listed in text.cpp.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/layers.h"
#include "src/base/core/fail.h"
#include "src/base/text/arguments.h"

namespace headrace::detail {

/// Reads layers joined by "|", and returns the last.
Layer parse_layers(std::string_view text);

/// One call in such text.
struct LayerCall {
  Arguments& arguments;
  /// The layer before it, which only inputs and embeddings can do without.
  const std::optional<Layer>& before;
  std::map<std::string, Layer>& labels;

  /// Empty if it is not given.
  std::string word(std::string_view name) const;

  /// The layers that `keep` gave these labels.
  std::vector<Layer> kept(const std::vector<std::string>& wanted) const;
};

Layer read_add(const LayerCall& call);
Layer read_batch_norm(const LayerCall& call);
Layer read_bias(const LayerCall& call);
Layer read_concat(const LayerCall& call);
Layer read_dense(const LayerCall& call);
Layer read_dropout(const LayerCall& call);
Layer read_embedding(const LayerCall& call);
Layer read_input(const LayerCall& call);
Layer read_layer_norm(const LayerCall& call);
Layer read_patches(const LayerCall& call);

inline void check_source(std::string_view layer, const std::string& source) {
  if (source.empty()) fail<UsageError>("{}: it needs the name of a source", layer);
}

inline void check_width(std::string_view layer, int width) {
  if (width < 0) fail<UsageError>("{}: the width cannot be negative, got {}", layer, width);
}

/// Checks a norm's epsilon, and gives it as the arguments of text.
std::vector<std::string> epsilon_arguments(std::string_view layer, double epsilon);

}  // namespace headrace::detail
