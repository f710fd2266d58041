#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "datasets/arrow/stream.h"
#include "src/base/core/function_ref.h"

namespace headrace::detail {

struct ArrowRow {
  const ArrowBatch* batch = nullptr;
  std::int64_t index = 0;

  /// With a dictionary's value in place of its index. Throws `BadCell`.
  ArrowCell operator[](std::size_t column) const {
    return (batch->columns[column] + index).value();
  }
};

/// Batches that stay in memory, and which of their rows are the examples.
class HeldBatches {
 public:
  /// Throws `UsageError` for `place` if one of `rows` does not exist.
  HeldBatches(std::vector<std::unique_ptr<ArrowBatch>> batches,
              std::optional<std::vector<std::size_t>> rows, std::string_view place);

  std::size_t size() const { return rows_ ? rows_->size() : starts_.back(); }
  const std::vector<std::unique_ptr<ArrowBatch>>& batches() const { return batches_; }

  ArrowRow operator[](std::size_t example) const;

 private:
  std::vector<std::unique_ptr<ArrowBatch>> batches_;
  /// Each batch's first row, and the end of the last.
  std::vector<std::size_t> starts_ = {0};
  std::optional<std::vector<std::size_t>> rows_;
};

/// Rows that opening can go through several times. There is at least one.
class ArrowInput {
 public:
  using ColumnNumbers = std::span<const std::size_t>;
  /// `first` counts the examples before these.
  using TakeRows = FunctionRef<void(std::size_t first, std::span<const ArrowRow> rows)>;

  explicit ArrowInput(std::string name) : name_(std::move(name)) {}
  virtual ~ArrowInput() = default;

  /// What errors call the data.
  const std::string& name() const { return name_; }

  /// The first batch, with all the columns. Their places here are their numbers in every batch.
  virtual const ArrowBatch& sample() const = 0;

  const ArrowField& field(std::size_t column) const { return *sample().columns[column].field; }

  /// Null unless the batches stay in memory, so that a data set may point into them.
  virtual std::shared_ptr<const HeldBatches> held() const { return nullptr; }

  /// Only `columns` may be read, and only during the call.
  virtual void for_each_batch(ColumnNumbers columns,
                              FunctionRef<void(const ArrowBatch&)> take) const = 0;

  /// Gives the examples in their order, some thousands at a time. Only `columns` may be read.
  void for_each_block(ColumnNumbers columns, TakeRows take) const;

 private:
  std::string name_;
};

}  // namespace headrace::detail
