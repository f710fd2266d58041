#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/layers.h"

namespace headrace {

namespace detail {
struct Access;
struct ModelDescription;
}  // namespace detail

/// A network's layers, as an immutable handle. It has no weights: a `Trainer` holds those, and
/// takes the widths of the inputs and the output from the data.
///
/// `LinearModel`, `Mlp` and `WideDeep` use whichever of these sources the data has: float32
/// `features`; int64 `categories`, with one id for each column; and `wide`, a bag of int64 ids,
/// with any `wide_weights`. A source of ids gives its table's size in `SourceSpec::id_count`.
class Model {
 public:
  explicit Model(const Layer& output);

 protected:
  explicit Model(std::shared_ptr<const detail::ModelDescription> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::ModelDescription> impl_;
};

/// A dense layer on the features, plus a weight for each id of `wide`, or else of `categories`. The
/// ids' weights are the group "wide".
class LinearModel : public Model {
 public:
  LinearModel();
};

struct MlpOptions {
  /// 0 means 8 for each category, and the first hidden width for a bag.
  int embedding_width = 0;
  /// The rate of a dropout after each ReLU; 0 means none.
  double dropout = 0;
};

/// A dense layer and a ReLU for each hidden width, and then a dense layer to the output. It reads
/// the features and the embedded categories, or else the embedded bag.
class Mlp : public Model {
 public:
  explicit Mlp(const std::vector<int>& hidden_widths, const MlpOptions& options = {});
};

/// The sum of the group "deep", an `Mlp`, and the group "wide", which is linear in the ids of
/// `wide`, or else of `categories`, or else in the features.
class WideDeep : public Model {
 public:
  explicit WideDeep(const std::vector<int>& hidden_widths, const MlpOptions& options = {});
};

struct MixerOptions {
  int patch_size = 8;
  /// The channels of each patch.
  int width = 48;
  int blocks = 3;
  /// The hidden widths of a block's two MLPs.
  int patch_hidden = 64;
  int channel_hidden = 96;
};

/// An MLP over the patches of an image, which must not be flattened. Each block mixes the patches
/// and then the channels. Its parameters have the names and shapes of timm's `MlpMixer`.
class Mixer : public Model {
 public:
  explicit Mixer(const MixerOptions& options = {});
};

/// Reads text such as "linear", "mlp(512, 256)", "mixer", "wide_deep(100, 50)" or "input(features)
/// | dense(64) | gelu | dense"; a mistake is a `UsageError` that shows its place.
Model parse_model(std::string_view text);

/// Text that `parse_model` reads back to an equal model, whichever way it was made.
std::string to_string(const Model& model);

}  // namespace headrace
