#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "headrace/batch.h"
#include "headrace/layers.h"
#include "headrace/schema.h"
#include "src/plan/byte_table.h"
#include "training/backend/batch_view.h"

namespace headrace::detail {

/// What an input or an embedding reads.
struct InputLayer {
  std::string source{};
  bool is_embedding = false;
  EmbeddingOptions embedding{};
};

/// The sources that an input or an embedding reads.
class ModelInput {
 public:
  /// Sources that do not suit the layer are a `UsageError` with the remedy.
  ModelInput(const InputLayer& layer, const Schema& schema);

  const InputLayer& layer() const { return layer_; }

  /// The floats or ids in an example; nothing for bags that vary.
  std::optional<std::size_t> length() const { return length_; }

  /// The rows of an embedding's table.
  std::int64_t rows() const { return rows_; }

  /// The source, for a layer that goes by its axes. Other data must then have the same ones.
  const SourceSpec& take_as_image() {
    is_image_ = true;
    return source_;
  }

  /// Throws a `UsageError` unless other data has sources that mean the same.
  void check_same(const Schema& schema) const;

  /// Checks a batch that is not empty, and points into it. It has the sources of `tables` as bytes.
  SourceView read(const Batch& batch, const ByteTables& tables = {}) const;

  /// After a loss that is not finite: throws a `DataError` if a value that `read` gave is not.
  /// Looking before each step would cost a pass over the batch.
  void blame_for_loss(const SourceView& view, const Batch& batch) const;

 private:
  void take_ids(const SourceSpec& ids, const Schema& schema);
  SourceView read_ids(const Batch& batch) const;
  void check_range(const SourceView& view, const Batch& batch) const;

  InputLayer layer_;
  SourceSpec source_;
  bool is_image_ = false;
  std::optional<std::size_t> length_;
  std::int64_t rows_ = 0;
};

/// A dense source with `length` elements of `dtype` an example; any other is a `UsageError`.
const Tensor& checked_source(const Batch& batch, std::string_view name, DType dtype,
                             std::size_t length);

}  // namespace headrace::detail
