#pragma once

#include <memory>
#include <string>
#include <vector>

#include "headrace/table_transformers.h"
#include "src/base/core/batch_contents.h"
#include "src/stream/batch_operations.h"
#include "src/stream/table/batch_columns.h"
#include "transformers/common/declaration.h"

namespace headrace::detail {

/// Gathers what one transformer learns from the training data, in bounded memory.
class Learner {
 public:
  virtual ~Learner() = default;

  virtual void add(const BatchContents& batch) = 0;
  virtual Transformer fitted() = 0;
};

/// A transformer of a table's columns or targets.
class TableStep : public BatchStep {
 public:
  TableStep(std::string name, std::vector<std::string> columns);

  virtual bool is_fitted() const { return true; }

  /// For one that is not fitted. `input` describes the batches, and `data` must outlive the result.
  /// Throws `UsageError`.
  virtual std::unique_ptr<Learner> learner(const Schema& input, const Reader& data) const;

 protected:
  const std::vector<std::string>& columns() const { return columns_; }

  /// Its columns, or all of one type if it names none.
  std::vector<std::string> columns_or_all(const Schema& input, bool of_texts) const;

  /// Where the columns that it reads lie in a batch.
  std::vector<BatchColumn> cells_of(const std::vector<Source>& sources,
                                    const BatchCall& call) const;

  // Each of these throws `UsageError`.
  void expect_fitted() const;
  std::vector<ColumnPlace> place_numbers(const Schema& input,
                                         const std::vector<std::string>& names) const;
  /// What was learnt is absent, or there is one for each column.
  void expect_one_for_each_column(std::size_t count, std::string_view what) const;
  /// The count must be at least `least`, and small enough for pipeline text to hold.
  void expect_count(std::size_t count, std::string_view what, std::size_t least) const;

  /// Adds elements to the end of a vector source, which it makes if need be.
  SourceSpec& widen(Schema& schema, const std::string& source, DType dtype,
                    const std::vector<std::string>& names) const;

 private:
  std::vector<std::string> columns_;
};

/// A batch's source, which it may lack, with the elements of `added` at the end of each row. The
/// result is new memory, charged to the call.
Tensor widened(const std::vector<Source>& sources, std::string_view source, const Tensor& added,
               BatchCall& call);

/// The file that a table's first row comes from, for an error.
std::string table_path(const Reader& data);

/// Replaces a source's tensor, or adds the source.
void set_source(std::vector<Source>& sources, const std::string& source, Tensor tensor);

/// A new (rows, width) tensor, charged to the call.
Tensor new_rows(DType dtype, std::size_t width, BatchCall& call);

}  // namespace headrace::detail
