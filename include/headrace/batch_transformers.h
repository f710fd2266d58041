#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "headrace/dtype.h"
#include "headrace/example.h"
#include "headrace/pipeline.h"

// The transformers that work across examples or across sources.

namespace headrace {

struct MixOptions {
  /// The share that an example keeps is drawn from Beta(alpha, alpha), once a batch.
  double alpha = 1;
  /// The chance that a batch is mixed.
  double probability = 1;
  /// The number of classes, where the data does not name them.
  std::size_t classes = 0;
  /// Left empty, the images; for `Mixup`, `features` too.
  std::vector<std::string> which_sources{};
  /// The share of each class number's probability that is spread evenly over all classes.
  double label_smoothing = 0;
};

/// Blends each example of a batch with the one before it, and `targets` in the same proportion.
/// Class numbers become float32 vectors of probabilities.
class Mixup : public Transformer {
 public:
  explicit Mixup(const MixOptions& options = {});
};

/// Pastes a box from the image before it into each image of a batch, and blends `targets` by the
/// box's area, as `Mixup` does. Masks and depth maps get the box too.
class CutMix : public Transformer {
 public:
  explicit CutMix(const MixOptions& options = {});
};

struct PaddingOptions {
  double value = 0;
  DType mask_dtype = DType::float32;
  /// Left empty, all ragged sources.
  std::vector<std::string> which_sources{};
};

/// Makes a ragged source dense, by filling the end of each varying axis up to the batch's longest.
/// It adds `<source>_mask`, over the varying axes: 1 for data and 0 for padding.
class Padding : public Transformer {
 public:
  explicit Padding(const PaddingOptions& options = {});
};

struct FilterOptions {
  /// Names the function in errors and profiles.
  std::string name = "filter";
  /// The sources that the function is given; left empty, all. They are computed for the test, and
  /// again for the examples that pass. The others are read only for the examples that pass.
  std::vector<std::string> which_sources{};
};

/// Keeps the examples for which your function is true, and fills the batches up again. It is
/// called as a `Mapping`'s is. The stream becomes sequential.
class Filter : public Transformer {
 public:
  explicit Filter(std::function<bool(const Example&)> keep, const FilterOptions& options = {});
};

struct BatchingOptions {
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
};

/// Fuel's `Batch`: deals the examples into batches of another size. The stream becomes sequential.
class Batching : public Transformer {
 public:
  explicit Batching(std::size_t batch_size, const BatchingOptions& options = {});
};

/// Delivers the examples one at a time, as batches of one. The stream becomes sequential.
class Unpack : public Transformer {
 public:
  Unpack();
};

/// Gives sources new names; `names` goes from old to new.
class Rename : public Transformer {
 public:
  explicit Rename(const std::map<std::string, std::string>& names);
  explicit Rename(std::initializer_list<std::pair<const std::string, std::string>> names)
      : Rename(std::map<std::string, std::string>(names)) {}
};

/// Keeps these sources, in the stream's order. The others are not even read.
class FilterSources : public Transformer {
 public:
  explicit FilterSources(const std::vector<std::string>& sources);
};

}  // namespace headrace
