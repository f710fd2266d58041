#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "headrace/example.h"
#include "src/core/elements.h"
#include "src/core/rows.h"

namespace headrace::detail {

/// All of one example's sources in one block, so that they cannot part: for each in turn its shape,
/// unless that is fixed, and its elements, padded to whole words.
using PackedRow = std::vector<std::int64_t>;

/// Checks examples against a schema, and copies them to and from packed rows. It is immutable.
class RowPacker {
 public:
  /// `owner` starts the `UsageError` for a schema or an example that does not fit.
  RowPacker(const Schema& schema, std::string owner);

  const Schema& schema() const { return schema_; }
  const std::string& owner() const { return owner_; }

  PackedRow pack(const Example& example) const;
  std::vector<PackedRow> pack(const Batch& batch) const;

  std::vector<Source> unpack(std::span<const PackedRow> rows) const;

 private:
  void append(PackedRow& row, const ArrayRecord& record, DType dtype, const SourceSpec& spec) const;

  std::string owner_;
  Schema schema_;
  /// In a row, apart from the elements of sources that vary.
  std::size_t fixed_words_ = 0;
};

}  // namespace headrace::detail
