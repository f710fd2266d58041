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

/// A layer and all that feeds it, as an immutable handle. For each example it gives a float32
/// vector, or a grid of (patches, channels), which any number of other layers may read.
/// `Model(layer)` makes it a model's output.
class Layer {
 private:
  friend struct detail::Access;
  explicit Layer(std::shared_ptr<const detail::LinkedLayer> impl);

  std::shared_ptr<const detail::LinkedLayer> impl_;
};

/// Which of a grid's axes a dense layer mixes. A vector has only channels.
enum class DenseAxis { channels, patches };

struct DenseOptions {
  /// The number of outputs; 0 means as many as the loss needs.
  int width = 0;
  bool bias = true;
  /// Its parameters are "NAME.weight" and "NAME.bias". The default is its number, as in PyTorch's
  /// `nn.Sequential`; inputs, embeddings, `concat` and `add` do not count.
  std::string name{};
  DenseAxis axis = DenseAxis::channels;
};

struct PatchOptions {
  /// The side of a square, which must divide the image's height and width.
  int size = 8;
  /// If above 0, a dense layer takes each patch to this many channels. Its "NAME.weight" and
  /// "NAME.bias" are those of `nn.Conv2d(channels, width, size, stride=size)`.
  int width = 0;
  std::string name{};
};

struct LayerNormOptions {
  /// Added to the variance.
  double epsilon = 1e-5;
  /// Its parameters are "NAME.weight" and "NAME.bias".
  std::string name{};
};

struct BatchNormOptions {
  double epsilon = 1e-5;
  /// How far each step moves the running statistics towards its batch's.
  double momentum = 0.1;
  /// It has "NAME.weight" and "NAME.bias", and "NAME.running_mean" and "NAME.running_var".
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

/// A float32 source of a fixed shape, taken as flat by all but `patches`.
Layer input(const std::string& source);

/// Cuts an `input` of images into a grid of squares, row by row, in the order of `nn.Unfold`.
Layer patches(const Layer& images, const PatchOptions& options = {});

/// Looks up the int64 source `ids` in a table.
Layer embedding(const std::string& ids, const EmbeddingOptions& options = {});

/// A layer like `nn.Linear`. On a grid, the same weights serve each patch, or with
/// `DenseAxis::patches` each channel.
Layer dense(const Layer& layer, const DenseOptions& options = {});

/// Adds the parameter "NAME.bias", which starts at zero. The default name is as a dense layer's.
Layer bias(const Layer& layer, const std::string& name = {});

/// Standardizes a vector, or each patch of a grid, over its channels, as `nn.LayerNorm` does.
Layer layer_norm(const Layer& layer, const LayerNormOptions& options = {});

/// Standardizes each channel over the batch and the patches, as `nn.BatchNorm1d` does. Outside
/// training, and while it is frozen, it uses its running statistics.
Layer batch_norm(const Layer& layer, const BatchNormOptions& options = {});

/// Makes a grid a vector: each channel's mean over the patches.
Layer mean_pool(const Layer& layer);

/// Makes a grid a vector: its patches end to end.
Layer flatten(const Layer& layer);

/// Joins vectors end to end.
Layer concat(const std::vector<Layer>& parts);

/// The sum of layers of equal shapes.
Layer add(const std::vector<Layer>& terms);

Layer relu(const Layer& layer);
Layer tanh(const Layer& layer);
Layer sigmoid(const Layer& layer);

/// GELU in its exact form, by the normal distribution function.
Layer gelu(const Layer& layer);

/// In training steps only, zeroes each value with the chance `rate`, and divides the rest by
/// 1 - `rate`.
Layer dropout(const Layer& layer, double rate);

}  // namespace layers
}  // namespace headrace
