#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "headrace/example.h"
#include "src/base/core/elements.h"
#include "src/base/core/rows.h"

namespace headrace::detail {

/// All of one example's sources in one block, so that they cannot part: for each in turn its shape,
/// unless that is fixed, and its elements, padded to whole words.
class PackedRow {
 public:
  explicit PackedRow(std::size_t words = 0)
      : many_(words > few ? std::make_unique_for_overwrite<std::int64_t[]>(words) : nullptr) {}

  std::int64_t* words() { return many_ ? many_.get() : few_.data(); }
  const std::int64_t* words() const { return many_ ? many_.get() : few_.data(); }

 private:
  /// Allocating for so few would be half of a queue's work.
  static constexpr std::size_t few = 3;

  std::array<std::int64_t, few> few_{};
  std::unique_ptr<std::int64_t[]> many_;
};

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
  /// From a checked record for each source.
  PackedRow pack(std::span<const ArrayRecord> records) const;

  std::string owner_;
  Schema schema_;
};

}  // namespace headrace::detail
