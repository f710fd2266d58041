#pragma once

#include <string>
#include <string_view>

namespace headrace {

/// What a trainer minimises: a mean over the examples and, but for `cross_entropy`, over the
/// outputs too. Later releases may add to the list.
enum class Loss {
  /// Of the softmax of an output for each class, against a class number or the classes' shares.
  cross_entropy,
  /// Of the sigmoid of one output for two classes, or of an output for each float32 target.
  binary_cross_entropy,
  mse,
  mae,
  /// The outputs themselves, for a model that computes its own loss; it needs no targets.
  mean,
};

/// Reads a name as it is spelt above; any other is a `UsageError`.
Loss parse_loss(std::string_view text);

std::string to_string(Loss loss);

}  // namespace headrace
