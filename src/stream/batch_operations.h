#pragma once

// The kinds of operation that are not steps on one source of one example.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "headrace/batch.h"
#include "headrace/example.h"
#include "headrace/random.h"
#include "src/base/core/function_ref.h"
#include "src/stream/operation.h"
#include "src/stream/reader.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// The name of the mask that a batch step adds for a source that it pads.
inline std::string padding_mask_name(const std::string& source) {
  return source + "_mask";
}

/// One batch step's work on one batch.
struct BatchCall {
  const Schema& input;
  const Schema& output;
  std::size_t rows;
  Random random;
  /// Counts what the step allocates.
  Scratch& memory;
  /// Names a row's example, for an error.
  FunctionRef<std::string(std::size_t row)> origin;
};

/// An operation on all the rows of a batch at once, which keeps their number and order.
class BatchStep : public Operation {
 public:
  using Operation::Operation;

  /// Throws `UsageError` if it cannot take the input.
  virtual Schema output(Schema input) const = 0;

  /// Throws `DataError` if its result would mean nothing for this data. It reads little or none.
  virtual void check_data(const Reader& /*data*/) const {}

  /// Whether an example's values depend on the others in its batch.
  virtual bool mixes_examples() const { return false; }

  /// For one that does: gives a batch the form of its output, and mixes nothing.
  virtual void apply_unmixed(std::vector<Source>& /*sources*/, BatchCall& /*call*/) const {}

  /// What it fills sources up with, if it pads them.
  virtual std::optional<double> padding_value() const { return std::nullopt; }

  /// It may change the tensors in place. Charging memory may throw, and the step is then run again,
  /// so it charges before it changes anything.
  virtual void apply(std::vector<Source>& sources, BatchCall& call) const = 0;
};

/// Decides whether an example goes on.
class Gate : public Operation {
 public:
  using Operation::Operation;

  /// The sources that it looks at.
  std::vector<std::size_t> select(const Schema& schema) const { return named_or_all(schema); }

  virtual bool passes(const Example& sources, const Reader& reader, std::size_t index) const = 0;
};

/// Drops or renames sources.
class SourceChoice : public Operation {
 public:
  using Operation::Operation;

  /// Each source's name from here on; nothing for one that is dropped. Throws `UsageError`.
  virtual std::vector<std::optional<std::string>> names(const Schema& schema) const = 0;
};

/// How examples are dealt into batches.
struct Grouping {
  std::size_t batch_size = 0;
  bool drop_last = false;
};

/// Deals the examples into batches anew.
class Regrouping : public Operation {
 public:
  using Operation::Operation;

  virtual Grouping grouping() const = 0;
};

}  // namespace headrace::detail
