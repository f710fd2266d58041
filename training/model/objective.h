#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "headrace/batch.h"
#include "headrace/loss.h"
#include "headrace/schema.h"
#include "training/backend/batch_view.h"
#include "training/math/matrix.h"

namespace headrace::detail {

/// What a model must learn from some data: a loss, and the targets that it compares outputs with.
class Objective {
 public:
  /// Targets that do not suit the loss are a `UsageError` with the remedy.
  Objective(const Schema& schema, std::optional<Loss> loss);

  Loss loss() const { return loss_; }

  /// None, unless the outputs score classes.
  std::size_t classes() const { return classes_.size(); }
  const std::vector<std::string>& class_names() const { return classes_; }

  /// Whether the outputs estimate quantities.
  bool is_regression() const { return loss_ == Loss::mse || loss_ == Loss::mae; }

  /// How many the loss needs; nothing if any number will do.
  std::optional<std::size_t> outputs() const;

  /// Throws a `UsageError` unless other data has such targets too, with the same class numbers.
  void check_same(const Schema& schema) const;

  /// Checks the targets of a batch that is not empty, and points into it. They may be class numbers
  /// or shares, whichever the schema had.
  SourceView read(const Batch& batch) const;

  /// What `Trainer::predict` gives for `outputs`, which are in the host's memory.
  Tensor predictions(ConstMatrix outputs) const;

 private:
  void take_classes(const Schema& schema);
  void take_values(const Schema& schema);

  Loss loss_;
  std::vector<std::string> classes_;
  /// An example's targets, where they are not classes.
  std::size_t values_ = 0;
};

}  // namespace headrace::detail
