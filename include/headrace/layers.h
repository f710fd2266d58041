#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace headrace {

namespace detail {
struct Access;
struct LinkedLayer;
}  // namespace detail

/// A layer and all that feeds it, as an immutable handle. It gives a float32 vector an example, and
/// any number of other layers may read that. `Model(layer)` makes it a model's output.
class Layer {
 private:
  friend struct detail::Access;
  explicit Layer(std::shared_ptr<const detail::LinkedLayer> impl);

  std::shared_ptr<const detail::LinkedLayer> impl_;
};

struct DenseOptions {
  /// The number of outputs; 0 means as many as the loss needs.
  int width = 0;
  bool bias = true;
  /// Its parameters are "NAME.weight" and "NAME.bias". The default is its number among the dense,
  /// bias, activation and dropout layers, as in PyTorch's `nn.Sequential`.
  std::string name{};
};

/// What becomes of the rows that one example's ids look up.
enum class Pooling { concat, sum, mean };

struct EmbeddingOptions {
  /// The length of a row of the table; 0 means as many as the loss needs.
  int width = 0;
  /// 0 means the `id_count` of the source.
  std::int64_t rows = 0;
  /// `concat` needs equally many ids in every example. An empty bag's sum and mean are zero.
  Pooling pooling = Pooling::concat;
  /// If given, a float32 source in the shape of the ids, which multiplies each id's row.
  std::string weights{};
  /// Whether a step updates only the rows that its batch looked up, and not the whole table.
  bool sparse = true;
  /// The standard deviation of the initial weights, which are normal.
  double initial_deviation = 1;
  /// Its parameter is "NAME.weight". The defaults are "embedding", "embedding2" and so on.
  std::string name{};
};

/// Bad options are a `UsageError` at once; widths are checked when a `Trainer` meets the schema.
namespace layers {

/// A float32 source of a fixed shape, taken as flat.
Layer input(const std::string& source);

/// Looks up the int64 source `ids` in a table.
Layer embedding(const std::string& ids, const EmbeddingOptions& options = {});

Layer dense(const Layer& layer, const DenseOptions& options = {});

/// Adds the parameter "NAME.bias", which starts at zero. The default name is as a dense layer's.
Layer bias(const Layer& layer, const std::string& name = {});

Layer concat(const std::vector<Layer>& parts);

/// The terms need equal widths.
Layer add(const std::vector<Layer>& terms);

Layer relu(const Layer& layer);
Layer tanh(const Layer& layer);
Layer sigmoid(const Layer& layer);

/// The exact form, by the normal distribution function.
Layer gelu(const Layer& layer);

/// In training steps only, zeroes each value with the chance `rate`, and divides the rest by
/// 1 - `rate`.
Layer dropout(const Layer& layer, double rate);

}  // namespace layers
}  // namespace headrace
