#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace headrace::detail {

struct Layer {
  enum class Kind { input, dense, relu };

  Kind kind = Kind::input;
  /// The earlier layers that it reads, by their places in the graph.
  std::vector<std::size_t> inputs{};
  /// A dense layer's outputs; without a value, as many as the task needs.
  std::optional<std::size_t> width{};
  /// What its parameters' names start with.
  std::string name{};
};

/// What a `Model` holds. Each layer comes after those that it reads, and the last is the output.
struct Graph {
  std::vector<Layer> layers{};
  std::string text{};
};

}  // namespace headrace::detail
