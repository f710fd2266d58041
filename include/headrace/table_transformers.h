#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "headrace/dataset.h"
#include "headrace/pipeline.h"

// The transformers that make a model's inputs of a table's columns. Each adds to the end of the
// sources that it writes, and leaves the columns as they are. Ids start after those already in a
// source, whose `id_count` grows.
//
// Those that learn from data are unfitted until `fit`, or your options, give them what they learn.
// An unfitted one in a stream is a `UsageError`.

namespace headrace {

struct StandardizeOptions {
  /// Learnt: one of each for each column.
  std::vector<double> means{};
  std::vector<double> deviations{};
};

/// Adds (x - mean) / deviation to the float32 `features`, or 0 for a missing cell. No `columns`
/// means all that hold numbers.
class Standardize : public Transformer {
 public:
  explicit Standardize(const std::vector<std::string>& columns = {},
                       const StandardizeOptions& options = {});
};

struct BucketizeOptions {
  /// The most buckets that `fit` makes for a column. It fills them about equally.
  std::size_t buckets = 16;
  /// Learnt: for each column, in rising order, where each bucket but the first starts.
  std::vector<std::vector<double>> boundaries{};
  std::vector<std::string> into = {"wide"};
};

/// Adds an id for each column: the first of its range for a missing cell, and then one for each
/// bucket. No `columns` means all that hold numbers.
class Bucketize : public Transformer {
 public:
  explicit Bucketize(const std::vector<std::string>& columns = {},
                     const BucketizeOptions& options = {});
};

struct VocabularyOptions {
  /// `fit` keeps the commonest words that come at least `min_count` times.
  std::size_t min_count = 1;
  std::size_t max_words = 100'000;
  /// Learnt: for each column, in the order of their ids.
  std::vector<std::vector<std::string>> words{};
  std::vector<std::string> into = {"categories", "wide"};
};

/// Adds an id for each column: the first of its range for a missing cell, the second for an unknown
/// word, and then one for each word. Numbers count as words. No `columns` means all that hold text.
/// On a table that was opened with a `layout`, a column whose words are nearly all unknown is a
/// `DataError`, unless it was opened with `allow_unknown_words` too.
class Vocabulary : public Transformer {
 public:
  explicit Vocabulary(const std::vector<std::string>& columns = {},
                      const VocabularyOptions& options = {});
};

struct HashBucketsOptions {
  std::vector<std::string> into = {"categories", "wide"};
};

/// Adds an id for each column: the first of its range for a missing cell, and otherwise one of the
/// next `buckets`, by a hash that no release will change.
class HashBuckets : public Transformer {
 public:
  HashBuckets(const std::vector<std::string>& columns, std::size_t buckets,
              const HashBucketsOptions& options = {});
};

struct CrossOptions {
  std::vector<std::string> into = {"wide"};
};

/// Adds one of `buckets` ids, by such a hash of two or more columns together. Missing is a value
/// like any other, and a column that an earlier `Bucketize` took counts by its bucket.
class Cross : public Transformer {
 public:
  Cross(const std::vector<std::string>& columns, std::size_t buckets,
        const CrossOptions& options = {});
};

/// A target in the file's units is `mean + deviation * target`.
struct TargetScale {
  double mean = 0;
  double deviation = 1;
};

/// Standardizes float32 `targets`; `scale` is learnt. Data without targets passes unchanged.
class StandardizeTargets : public Transformer {
 public:
  explicit StandardizeTargets(const std::optional<TargetScale>& scale = {});
};

/// What takes a model's predictions back to the file's units, after the pipeline's
/// `StandardizeTargets`. Without one, it is 0 and 1.
TargetScale target_scale(const Pipeline& fitted);

/// The pipeline with each unfitted transformer fitted to `train`, whose bad examples are passed
/// over. Its text holds all that was learnt. With nothing to fit, it reads no data. It does not
/// look inside `Views`, `OneOf` and `Sometimes`.
Pipeline fit(const Pipeline& pipeline, const Dataset& train);

}  // namespace headrace
