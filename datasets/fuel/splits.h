#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "datasets/fuel/array.h"

namespace headrace::detail::fuel {

/// The attribute `split` of a Fuel file: which rows of each source belong to each split. Throws
/// `BadFile`.
class SplitTable {
 public:
  explicit SplitTable(std::shared_ptr<Hdf5File> file);

  /// The splits' names, in the table's order.
  std::vector<std::string> splits() const;

  /// The splits that `source` is available in.
  std::vector<std::string> splits_with(const std::string& source) const;

  /// The sources that all of `splits` have, sorted by name as in Fuel.
  std::vector<std::string> common_sources(std::span<const std::string> splits) const;

  /// The rows of the array `source` that are in any of `splits`.
  Rows rows(const std::string& source, const Array& array,
            std::span<const std::string> splits) const;

 private:
  struct Entry : SplitRows {
    std::string split;
    std::string source;
  };

  void add_rows(const Entry& entry, std::int64_t rows, std::vector<RowRange>& ranges) const;

  std::shared_ptr<Hdf5File> file_;
  std::vector<Entry> entries_;
};

}  // namespace headrace::detail::fuel
